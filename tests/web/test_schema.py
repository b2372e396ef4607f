"""schemathesis against a running server, as a curator so that it reaches the writing side too."""

import subprocess
import sys
from pathlib import Path

import jsonschema

from geoplace.core.jobs import runner
from geoplace.town.footage import Trip
from places.models import Place
from routes import editing
from tests.asking import ask
from tests.programs import Home


def test_the_api_answers_as_its_schema_says(tmp_path, studio):
    home = Home(tmp_path / "home")
    home.run("add-place", "Hall", studio.photo(0), "--at", "36,-20")
    with home.serving(GEOPLACE_REQUESTS_PER_MINUTE="0") as server:
        token = home.run("token", "curator").stdout.strip()
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        options = f"--checks {checks} --max-examples 15 --seed 1 --phases coverage,fuzzing --no-color"
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.address}api/schema/",
            *options.split(),
        ]
        done = subprocess.run(
            [*command, "-H", f"Authorization: Token {token}"], cwd=tmp_path, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout


def test_real_responses_match_the_schema(catalogue, curator, studio, low_street_query):
    """The fuzzer can make no picture, so it never sees these."""
    schema = curator.get("/api/schema/?format=json").json()
    with runner.held_back():
        unbuilt = editing.add_route("New", [studio.drive("schema.mp4", Trip([(1, 2), (1, 3)]), with_track=True)[0]])
    place, seen = Place.objects.first().pk, []
    for path, body in [
        ("/api/places/", curator.get("/api/places/").json()),
        ("/api/routes/", curator.get("/api/routes/").json()),
        ("/api/routes/{id}/", curator.get(f"/api/routes/{unbuilt.entry.pk}/").json()),
        ("/api/places/{id}/recordings/", curator.get(f"/api/places/{place}/recordings/").json()),
        ("/api/queries/{token}/", ask(curator, studio.photo(0))),
        ("/api/queries/{token}/", ask(curator, low_street_query[0], method="thi")),
    ]:
        described = schema["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(body, described | {"components": schema["components"]})
        seen.append(body)
    assert seen[2]["geometry"] is None
    assert set(seen[-1]["result"]) == set(schema["components"]["schemas"]["VideoResult"]["properties"])
