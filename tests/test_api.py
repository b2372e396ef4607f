import csv
import io
import json

import gpxpy
import pytest
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from geoplace.accounts import api_token
from geoplace.catalogue import to_geos
from geoplace.jobs import runner
from geoplace.jobs.models import Job
from geoplace.media.boundaries import around
from geoplace.queries.models import Query
from geoplace.town.footage import Trip
from places.models import Place, Recording
from routes.models import Route
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")
AWKWARD = "=1+1;@x <img src=x onerror=alert(1)> {{2}} `a` </script>"


def upload(path):
    return SimpleUploadedFile(path.name, path.read_bytes())


def ask(client, path, **options):
    with runner.in_this_process():
        accepted = client.post("/api/queries/", {"file": upload(path), **options})
    assert accepted.status_code == 202
    return client.get(f"/api/queries/{accepted.json()['token']}/").json()


@pytest.fixture
def curator():
    user = User.objects.create_user("ada", is_staff=True)
    user.groups.add(Group.objects.get(name="Curators"))
    client = APIClient(headers={"Authorization": f"Token {api_token('ada', replace=False)}"})
    client.force_login(user)
    return client


def test_places_come_as_pages_of_geojson_within_a_box(client, studio):
    first = client.get("/api/places/?page_size=2").json()
    assert (first["type"], first["count"], len(first["features"])) == ("FeatureCollection", 3, 2)
    assert len(client.get(first["next"]).json()["features"]) == 1
    box = ",".join(map(str, studio.boundary(1).bounds))
    assert [f["properties"]["name"] for f in client.get(f"/api/places/?bbox={box}").json()["features"]] == [PLACES[1]]
    assert client.get("/api/routes/?bbox=1,2,3").status_code == 400


def test_a_video_query_is_exported_with_its_names_inert(client, low_street_query):
    Route.objects.filter(name="Low Street").update(name=AWKWARD)
    query = ask(client, low_street_query[0])
    exported = {
        kind: client.get(f"/api/queries/{query['token']}/export/{kind}/").text
        for kind in ("gpx", "geojson", "csv", "html")
    }
    assert gpxpy.parse(exported["gpx"]).tracks[0].name == AWKWARD
    assert json.loads(exported["geojson"])["features"][0]["properties"]["name"] == AWKWARD
    assert "<img src=x" not in exported["html"]
    _, *rows = csv.reader(io.StringIO(exported["csv"]))
    assert len(rows) == len(query["result"]["track"])
    assert rows[0][3].startswith("'=1+1;'@x <img")


def test_the_playable_copy_is_served_in_ranges(client, low_street_query):
    address = ask(client, low_street_query[0])["preview"]
    whole = b"".join(client.get(address).streaming_content)
    part = client.get(address, headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content, part["Content-Range"]) == (206, b"ftyp", f"bytes 4-7/{len(whole)}")
    assert client.get(address, headers={"Range": "bytes=-5"}).content == whole[-5:]
    assert client.get(address, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416


def test_deleting_a_query_cancels_it_and_removes_its_file(client, studio, django_capture_on_commit_callbacks):
    token = client.post("/api/queries/", {"file": upload(studio.photo(0))}).json()["token"]
    query = Query.objects.get(token=token)
    with django_capture_on_commit_callbacks(execute=True):
        assert client.delete(f"/api/queries/{token}/").status_code == 204
    assert not Job.objects.filter(pk=query.job_id).exists()
    assert not query.upload.storage.exists(query.upload.name)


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


def test_the_curators_group_curates_and_no_more(curator):
    for allowed in (
        "places/place",
        "routes/route",
        "queries/query",
        "privacy/nogoarea/add",
        f"routes/route/{Route.objects.first().pk}/delete",
    ):
        assert curator.get(f"/admin/{allowed}/").status_code == 200
    for refused in ("auth/user", "auth/group", "authtoken/tokenproxy"):
        assert curator.get(f"/admin/{refused}/").status_code == 403


def test_rebuild_and_retry_in_the_admin(curator):
    places = list(Place.objects.order_by("pk"))
    Job.objects.filter(pk=places[0].job_id).update(status="failed", error="The disk was full.")
    assert "Failed: The disk was full." in curator.get("/admin/places/place/").text
    curator.post("/admin/places/place/", {"action": "retry", "_selected_action": [place.pk for place in places]})
    assert [place.status for place in Place.objects.order_by("pk")] == ["queued", "ready", "ready"]
    curator.post("/admin/places/place/", {"action": "rebuild", "_selected_action": [places[1].pk]})
    assert not places[1].recordings.filter(indexed=True).exists()


def test_a_visitor_can_neither_list_queries_nor_fetch_originals_nor_write(client, studio):
    token = ask(client, studio.photo(0))["token"]
    stranger, place, original = APIClient(), Place.objects.first(), Recording.objects.first().file.name
    assert stranger.get("/api/queries/").status_code == 405
    for guess in (Query.objects.get().pk, token[:-1], token.swapcase()):
        assert stranger.get(f"/api/queries/{guess}/").status_code == 404
    for address in (
        f"/{original}",
        f"/files/{original}",
        f"/media/{original}",
        f"/samples/..%2F{original}",
        f"/static/../files/{original}",
    ):
        assert stranger.get(address).status_code == 404
    assert original not in stranger.get(f"/api/places/{place.pk}/").text
    for write in (stranger.patch, stranger.delete):
        assert write(f"/api/places/{place.pk}/", {"name": "x"}).status_code == 401
    for address in ("/api/places/", "/api/routes/", f"/api/places/{place.pk}/recordings/"):
        assert stranger.post(address, {"name": "x"}).status_code == 401
    for address in ("/admin/queries/query/", f"/admin/places/place/{place.pk}/delete/"):
        assert stranger.post(address, {"post": "yes"}).url.startswith("/admin/login/")
    assert Place.objects.get(pk=place.pk).name == place.name


@pytest.mark.parametrize("zoom", [3, 12, 21])
def test_a_crowded_map_takes_two_queries_and_loses_no_place(client, django_assert_num_queries, zoom):
    boundaries = [to_geos(around(50 + row / 1000, 8 + column / 1000)) for row in range(30) for column in range(40)]
    Place.objects.bulk_create(Place(name="x" * 200, boundary=b, centre=b.centroid, searchable=True) for b in boundaries)
    with django_assert_num_queries(2):
        answer = client.get(f"/map/features?bbox=7.99,49.99,8.05,50.04&zoom={zoom}")
    assert len(answer.content) < 500_000
    assert sum(feature["properties"].get("count", 1) for feature in answer.json()["features"]) == 1200
