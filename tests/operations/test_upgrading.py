"""What release 0.2.0 stored opens whole. `released/` holds its backup, and what its API said of it."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest
import requests

from tests.programs import Home, wait_for

RELEASED = Path(__file__).parent / "released"
BACKUP, SEEN = RELEASED / "0.2.0.zip", json.loads((RELEASED / "0.2.0.json").read_text())
UNPACK = """
import subprocess, sys
from geoplace.foundation import programs
from geoplace.servers import embedded, postgres, sockets
with embedded.servers(with_redis=False):
    folder, where = programs.bin_folder(programs.SERVERS), ["-h", sockets.postgres_folder(), "-U", postgres.USER]
    for program, *arguments in (
        ("psql", "-c", "CREATE EXTENSION postgis; CREATE EXTENSION vector"), ("pg_restore", "-e", sys.argv[1])
    ):
        subprocess.run([folder / program, *where, "-d", postgres.DATABASE, *arguments], check=True)
"""


def as_it_was_left(home):
    """The files and the database of 0.2.0, with no migration run."""
    with zipfile.ZipFile(BACKUP) as archive:
        archive.extractall(home.path)
    subprocess.run([home.command[0], "-c", UNPACK, home.path / "database.dump"], env=home.environment(), check=True)


def restored(home):
    home.run("restore", BACKUP)


def assert_kept(now, then):
    if isinstance(then, dict):
        for key in then.keys() - {"sequence", "along_m", "journey"}:  # two were never documented, and one only groups
            assert_kept(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_kept(*pair)
    else:
        assert now == then


@pytest.mark.parametrize("prepare", [as_it_was_left, restored])
def test_it_opens_whole_and_its_waiting_jobs_run(tmp_path, prepare):
    prepare(home := Home(tmp_path / "home"))
    waiting = [("Hall", "queued"), ("Low Street", "ready"), ("High Street", "queued")]
    assert [(entry["name"], entry["status"]) for entry in home.ask("list")] == waiting
    with zipfile.ZipFile(BACKUP) as archive:
        for name in archive.namelist()[2:]:
            assert (home.path / name).read_bytes() == archive.read(name)

    with home.serving(GEOPLACE_KEEP_DAYS="0") as server:

        def get(path):
            return requests.get(f"{server.address}api/{path}/")

        assert wait_for(lambda: get(f"queries/{SEEN['waiting']}").json()["result"])["place"] == "Hall"
        for entry in ("routes/2", "places/1"):
            wait_for(lambda entry=entry: get(entry).json().get("properties", {}).get("status") == "ready")
        assert get("places/1").json()["geometry"] == SEEN["place"]["geometry"]
        assert get("routes/1").json()["geometry"] == SEEN["route"]["geometry"]

        results = {token: get(f"queries/{token}").json()["result"] for token in SEEN["results"]}
        assert_kept(results, SEEN["results"])
        (video, located), (photo, recognised) = results.items()
        assert len(located["segments"]) == 2, "the no-go area cuts it"
        pictures = [f"{video}/evidence/frame/{point['frame_id']}" for point in located["track"]]
        pictures += [f"{photo}/evidence/view/{recognised['places'][0]['view_id']}", f"{photo}/preview"]
        assert {get(f"queries/{picture}").content[:2] for picture in pictures} == {b"\xff\xd8"}
