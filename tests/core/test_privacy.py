from datetime import timedelta

import pytest
import shapely
from django.contrib.auth.models import User
from django.utils import timezone

from geoplace.core.accounts import api_token
from geoplace.core.entries import to_geos
from geoplace.core.privacy.models import NoGoArea
from geoplace.media.boundaries import around
from geoplace.media.video import open_video
from geoplace.operations.sweeping import sweep
from geoplace.queries.models import Query
from geoplace.town.layout import to_lon_lat
from geoplace.vision.images import to_jpeg
from places.models import Place, View
from routes.models import Frame, Route
from tests.asking import ask, locate
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")
WHOLE_TOWN = "/map/features?bbox=-20.01,35.99,-19.99,36.01&zoom=18"


def test_a_no_go_area_hides_a_place_everywhere_until_it_is_deleted(client, studio):
    place, earlier = Place.objects.get(name=PLACES[0]), ask(client, studio.photo(0))
    area = NoGoArea.objects.create(name="Private", boundary=to_geos(studio.boundary(0)))
    for address in (WHOLE_TOWN, "/map/search?name=a", "/api/places/", f"/api/queries/{earlier['token']}/"):
        assert PLACES[0] not in client.get(address).text
    assert client.get(f"/map/views/{View.objects.filter(place=place).first().pk}.jpg").status_code == 404
    assert PLACES[0] not in str(ask(client, studio.photo(0)))
    area.delete()
    assert ask(client, studio.photo(0))["result"]["place"] == PLACES[0]


def test_a_no_go_area_cuts_routes_frames_and_answers(client, low_street_query):
    path, truth = low_street_query
    earlier = ask(client, path)
    area = shapely.box(*to_lon_lat(truth.xy[75] - 15), *to_lon_lat(truth.xy[75] + 15))
    NoGoArea.objects.create(name="Private", boundary=to_geos(shapely.MultiPolygon([area])))
    for answer in (
        locate(path),
        locate(path, method="thi"),
        client.get(f"/api/queries/{earlier['token']}/").json()["result"],
    ):
        assert answer["track"]
        assert not any(area.contains(shapely.Point(sample["lon"], sample["lat"])) for sample in answer["track"])
    assert len(answer["segments"]) == 2
    exported = client.get(f"/api/queries/{earlier['token']}/export/geojson/").json()
    for features in (client.get(WHOLE_TOWN).json(), client.get("/api/routes/").json(), exported):
        assert not any(
            shapely.geometry.shape(f["geometry"]).intersects(area.buffer(-1e-5)) for f in features["features"]
        )
    hidden = Frame.objects.filter(position__within=area.buffer(-5e-5).wkt).first()
    assert client.get(f"/map/frames/{hidden.sequence_id}/{round(hidden.along_m)}.jpg").content != bytes(hidden.image)
    assert client.get(f"/map/skylines/{hidden.sequence_id}.png").status_code == 404
    NoGoArea.objects.all().delete()
    assert len(Route.objects.get(name="Low Street").line) == 1


def test_a_photo_of_a_street_is_put_on_its_route_unless_an_area_hides_it(client, low_street_query, tmp_path):
    path, truth = low_street_query
    frame = list(open_video(path).sample(1, 480))[8]
    (photo := tmp_path / "street.jpg").write_bytes(to_jpeg(frame.image))
    earlier = ask(client, photo)
    spot = earlier["result"]["on_route"]
    assert spot["route"] == "Low Street"
    assert truth.errors_m([spot | {"t": frame.time_s}]).max() < 25
    NoGoArea.objects.create(name="Private", boundary=to_geos(around(spot["lat"], spot["lon"])))
    for query in (ask(client, photo), client.get(f"/api/queries/{earlier['token']}/").json()):
        assert query["result"]["on_route"] is None


def test_a_query_goes_after_seven_days_with_its_files(client, studio, django_capture_on_commit_callbacks):
    old, recent = (Query.objects.get(token=ask(client, studio.photo(0))["token"]) for _ in range(2))
    for query, days in ((old, 7.1), (recent, 6.9)):
        Query.objects.filter(pk=query.pk).update(created=timezone.now() - timedelta(days=days))
    assert client.get(f"/api/queries/{old.token}/").status_code == 404
    with django_capture_on_commit_callbacks(execute=True):
        sweep()
    assert list(Query.objects.all()) == [recent]
    assert [file.storage.exists(file.name) for q in (old, recent) for file in (q.upload, q.preview)] == [
        False,
        False,
        True,
        True,
    ]


def test_a_setting_requires_login_for_everything(client, settings):
    settings.REQUIRE_LOGIN = True
    User.objects.create_user("guest", password="a long password")
    addresses = [WHOLE_TOWN, "/api/places/", "/api/schema/", f"/map/views/{View.objects.first().pk}.jpg"]
    assert {client.get(address).status_code for address in addresses} == {401}
    assert client.get("/", follow=True).redirect_chain == [("/login/?next=/", 302)]
    assert (
        client.get("/api/places/", headers={"Authorization": f"Token {api_token('guest', replace=False)}"}).status_code
        == 200
    )
    client.post("/login/", {"username": "guest", "password": "a long password"})
    assert {client.get(address).status_code for address in ["/", *addresses]} == {200}
