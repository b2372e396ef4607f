import pytest

from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.media.boundaries import around
from geoplace.town.footage import Trip
from places.models import Place
from routes.models import Route
from tests.asking import ask, upload
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


def test_places_come_as_pages_of_geojson_within_a_box(client, studio):
    first = client.get("/api/places/?page_size=2").json()
    assert (first["type"], first["count"], len(first["features"])) == ("FeatureCollection", 3, 2)
    assert len(client.get(first["next"]).json()["features"]) == 1
    box = ",".join(map(str, studio.boundary(1).bounds))
    assert [f["properties"]["name"] for f in client.get(f"/api/places/?bbox={box}").json()["features"]] == [PLACES[1]]
    assert client.get("/api/routes/?bbox=1,2,3").status_code == 400


def test_a_curator_adds_a_place_and_a_route_with_a_token(curator, client, studio):
    curator.logout()
    video, _ = studio.drive("api.mp4", Trip([(1, 2), (1, 3)]), with_track=True)
    with runner.in_this_process():
        place = curator.post("/api/places/", {"name": "Fourth", "at": "36,-20", "media": [upload(studio.pan(3))]})
        route = curator.post(
            "/api/routes/", {"name": "Third", "media": [upload(video)], "track": upload(video.with_suffix(".gpx"))}
        )
        assert client.get(f"/api/places/{place.json()['id']}/").status_code == 404
    assert client.get(f"/api/routes/{route.json()['id']}/").json()["properties"]["status"] == "ready"
    assert ask(client, studio.photo(3))["result"]["place"] == "Fourth"
    assert curator.delete(f"/api/places/{place.json()['id']}/").status_code == 204
    assert ask(client, studio.photo(3))["result"]["place"] is None
    refused = curator.post("/api/routes/", {"name": "Lost", "media": [upload(studio.pan(3))]})
    assert (refused.status_code, "no GPS" in refused.json()["detail"]) == (400, True)


def test_a_new_name_or_boundary_retrains_nothing_and_a_new_offset_rebuilds(curator):
    place, route, jobs = Place.objects.first(), Route.objects.first(), Job.objects.count()
    changes = {"name": "Moved", "boundary": around(5, 5).__geo_interface__}
    assert curator.patch(f"/api/places/{place.pk}/", changes, format="json").json()["properties"]["name"] == "Moved"
    curator.patch(f"/api/routes/{route.pk}/", {"name": "Renamed"}, format="json")
    assert Place.objects.get(pk=place.pk).centre.x == pytest.approx(5, abs=1e-3)
    assert Job.objects.count() == jobs
    assert (
        curator.patch(f"/api/routes/{route.pk}/", {"offset_s": 2}, format="json").json()["properties"]["status"]
        == "queued"
    )
