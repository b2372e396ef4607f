import csv
import io
import json

import gpxpy
import pytest
from rest_framework.test import APIClient

from geoplace.core.jobs.models import Job
from geoplace.queries.models import Query
from places.models import Place, Recording
from routes.models import Route
from tests.asking import ask, exports, upload

pytestmark = pytest.mark.usefixtures("catalogue")
AWKWARD = "=1+1;@x <img src=x onerror=alert(1)> {{2}} `a` </script>"


def test_a_video_query_is_exported_with_its_names_inert(client, low_street_query):
    Route.objects.filter(name="Low Street").update(name=AWKWARD)
    query = ask(client, low_street_query[0])
    exported = exports(client, query)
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


def test_a_catalogue_of_routes_alone_tries_a_photo_as_a_street_photo(client, other_studio):
    Place.objects.all().delete()
    query = ask(client, other_studio.photo(0))
    assert (query["status"], query["result"]["status"]) == ("done", "not_found")
