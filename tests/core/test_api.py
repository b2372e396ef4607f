import pytest
import shapely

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


def test_a_feature_can_be_sent_back_as_it_came(curator):
    for kind, model in (("places", Place), ("routes", Route)):
        address = f"/api/{kind}/{model.objects.first().pk}/"
        feature = curator.get(address).json()
        feature["properties"]["name"] = "Edited"
        assert curator.patch(address, feature, format="json").json() == feature == curator.get(address).json()
        feature["geometry"] = around(5, 5).__geo_interface__
        assert curator.patch(address, feature, format="json").status_code == (200 if model is Place else 400)
    assert Place.objects.get(name="Edited").centre.x == pytest.approx(5, abs=1e-3)


def test_patch_takes_a_position_and_a_track(curator, other_days_track):
    place, route = Place.objects.first(), Route.objects.first()
    curator.patch(f"/api/places/{place.pk}/", {"at": "5,6"}, format="json")
    assert place.reread().centre.coords == pytest.approx((6, 5), abs=1e-3)
    with runner.in_this_process():
        said = curator.patch(f"/api/routes/{route.pk}/", {"track": upload(other_days_track), "offset_s": 0}).json()
    assert (said["properties"]["offset_s"], route.reread().line.centroid.x) == (0, pytest.approx(8))


@pytest.mark.parametrize(
    ("body", "content_type", "status", "key"),
    [
        ('{"name": "x"}', "", 415, "detail"),
        ('{"name": "x"}', "application/x-www-form-urlencoded", 400, '{"name": "x"}'),
        ('{"name": "x", "colour": 1}', "application/json", 400, "colour"),
        ('{"status": "ready"}', "application/json", 400, "status"),
        ('{"type": "Feature", "properties": {"nmae": "x"}}', "application/json", 400, "nmae"),
        ('{"type": "Feature", "id": 0, "properties": {"name": "x"}}', "application/json", 400, "id"),
        ("{}", "application/json", 400, "detail"),
    ],
)
def test_a_patch_that_would_do_less_than_it_says_is_refused(curator, body, content_type, status, key):
    for kind, model in (("places", Place), ("routes", Route)):
        entry = model.objects.first()
        response = curator.generic("PATCH", f"/api/{kind}/{entry.pk}/", body, content_type)
        assert (response.status_code, key in response.json(), entry.reread().name) == (status, True, entry.name)


def test_a_value_equal_to_the_default_counts_and_one_left_out_does_not(curator, studio):
    route = Route.objects.get(name="Low Street")
    route.update(rear_facing=True, forward_deg=9, offset_s=0.5)
    again = {"name": route.name, "media": upload(studio.folder / "Low Street.mp4"), "forward_deg": 0, "offset_s": ""}
    said = curator.post("/api/routes/", again).json()["properties"]
    assert [said[name] for name in ("status", "forward_deg", "rear_facing", "offset_s")] == ["queued", 0, True, 0.5]


def test_errors_name_the_field_and_no_option(curator, studio, short_drive, other_days_track, tmp_path):
    (tmp_path / "plan.pdf").write_text("?")
    for field, files in {
        "track": {"media": upload(short_drive)},
        "offset_s": {"media": upload(short_drive), "track": upload(other_days_track)},
        "media": {"media": [upload(short_drive), upload(tmp_path / "plan.pdf")]},
        "gps": {"media": upload(short_drive), "gps": upload(other_days_track)},
    }.items():
        response = curator.post("/api/routes/", {"name": "New", **files})
        assert (response.status_code, field in response.json(), "--" in response.text) == (400, True, False)


def test_errors_are_json_and_a_missing_slash_keeps_the_method(client):
    for address in ("/api/nothing/", "/api/places/x/", "/api/queries/a/export/kml/", "/map/views/0.jpg"):
        assert (client.get(address).status_code, "detail" in client.get(address).json()) == (404, True)
    assert client.post("/api/places").status_code == 308


def test_polygons_run_counterclockwise(curator):
    outline = shapely.orient_polygons(around(5, 5).difference(shapely.Point(5, 5).buffer(5e-5)), exterior_cw=True)
    address = f"/api/places/{Place.objects.first().pk}/"
    said = curator.patch(address, {"boundary": outline.__geo_interface__}, format="json").json()
    [polygon] = shapely.geometry.shape(said["geometry"]).geoms
    assert (polygon.exterior.is_ccw, polygon.interiors[0].is_ccw) == (True, False)
