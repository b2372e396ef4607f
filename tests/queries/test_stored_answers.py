"""A stored answer while the catalogue changes around it."""

import csv
import io
import json

import gpxpy
import numpy as np
import pytest
import shapely

from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.core.privacy.models import NoGoArea
from geoplace.foundation import geo
from geoplace.media.boundaries import around
from geoplace.media.video import open_video
from geoplace.queries import answering
from geoplace.town.footage import Trip
from geoplace.town.layout import to_lon_lat
from geoplace.vision.images import to_jpeg
from places import editing as place_editing
from places.models import Place
from routes import editing as route_editing
from routes.models import Frame, Route
from tests.asking import ask, evidence, exports, reread
from tests.conftest import PLACES
from tests.media import cameras

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture(scope="module")
def two_streets(studio):
    """At 29.97 frames a second, so that no frame falls on a whole second."""
    path, _ = studio.drive("two.mp4", Trip([(0, 1), (2, 1), (2, 3)], speed_m_s=14, part=(0.25, 0.75)))
    video = open_video(path)
    images = [frame.image for frame in video.frames_at(video.times_s, 480)]
    times_s = np.arange(3 * len(images)) * 1001 / 30_000
    return cameras.write_video(studio.folder / "ntsc.mp4", times_s, lambda number: images[number // 3])


def area_around(xy, reach_m):
    box = shapely.box(*to_lon_lat(xy - reach_m), *to_lon_lat(xy + reach_m))
    return NoGoArea.objects.create(name="Private", boundary=to_geos(shapely.MultiPolygon([box])))


def everything(client, query):
    return json.dumps(reread(client, query)) + "".join(exports(client, query).values())


def frames_of(client, query):
    track = reread(client, query)["result"]["track"]
    return [evidence(client, query, "frame", point["frame_id"]).content for point in track]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_hidden_or_deleted_place_is_no_longer_passed(client, low_street_query, deleted):
    path, truth = low_street_query
    spot = truth.xy[80] + (0, 40)
    kiosk = Place.objects.create(name="Kiosk", boundary=to_geos(around(*to_lon_lat(spot)[::-1])), searchable=True)
    query = ask(client, path)
    assert "Kiosk" in [passed["place"] for passed in query["result"]["places"]]
    # Saving an area hides every place with no views, so the kiosk borrows some.
    Place.objects.get(name=PLACES[2]).views.update(place=kiosk)
    kiosk.delete() if deleted else area_around(spot, 3)
    assert reread(client, query)["result"]["track"] == query["result"]["track"]
    assert "Kiosk" not in everything(client, query)


@pytest.mark.parametrize("reach_m", [15, 1000])
def test_deleting_an_area_brings_the_whole_answer_back(client, low_street_query, reach_m):
    path, truth = low_street_query
    whole = ask(client, path)["result"]
    area = area_around(truth.xy[75], reach_m)
    query = ask(client, path)
    assert len(query["result"]["track"]) < len(whole["track"])
    assert (query["result"]["withdrawn"], bool(query["preview"])) == (False, reach_m == 15)
    inside = Frame.objects.filter(position__within=area.boundary, pk__in=[p["frame_id"] for p in whole["track"]])
    assert {evidence(client, query, "frame", frame.pk).status_code for frame in inside} == {404}
    area.delete()
    assert reread(client, query)["result"] == whole
    assert reread(client, query)["preview"]


def test_a_place_that_was_hidden_when_it_was_asked_for_comes_back(client, studio):
    whole = ask(client, studio.photo(0))["result"]
    area = NoGoArea.objects.create(name="Private", boundary=to_geos(studio.boundary(0)))
    query = ask(client, studio.photo(0))
    assert (query["result"]["status"], query["result"]["confidence"]) == ("not_found", 0)
    assert PLACES[0] not in everything(client, query)
    assert evidence(client, query, "view", whole["places"][0]["view_id"]).status_code == 404
    area.delete()
    assert reread(client, query)["result"] == whole


def test_a_videos_evidence_outlives_a_correction_and_its_names_are_todays(client, two_streets):
    query = ask(client, two_streets)
    shown = frames_of(client, query)
    assert shown == [bytes(Frame.objects.get(pk=point["frame_id"]).image) for point in query["result"]["track"]]
    with runner.in_this_process():
        route_editing.change(Route.objects.get(name="Low Street"), {"name": "Quay", "offset_s": 1.0})
    assert frames_of(client, query) == shown
    assert [segment["route"] for segment in reread(client, query)["result"]["segments"]] == ["Quay", "High Street"]
    assert "Low Street" not in everything(client, query)

    Route.objects.get(name="Quay").delete()
    result = reread(client, query)["result"]
    assert (result["withdrawn"], [segment["route"] for segment in result["segments"]]) == (True, ["High Street"])
    assert "withdrawn" in result["notes"][0]
    assert frames_of(client, query) == shown[-len(result["track"]) :]
    assert evidence(client, query, "frame", query["result"]["track"][0]["frame_id"]).status_code == 404


def test_a_photos_evidence_outlives_a_rebuild_and_its_names_are_todays(client, studio):
    query, place = ask(client, studio.photo(0)), Place.objects.get(name=PLACES[0])
    view = place.views.get(pk=query["result"]["places"][0]["view_id"])
    place.update(name="Guildhall")
    with runner.in_this_process():
        place_editing.rebuild(place)
    assert not place.views.filter(pk=view.pk).exists()
    assert evidence(client, query, "view", view.pk).content == bytes(view.image)
    result = reread(client, query)["result"]
    assert result["place"] == result["candidates"][0]["place"] == "Guildhall"
    place.delete()
    result = reread(client, query)["result"]
    assert (result["status"], result["withdrawn"], result["confidence"]) == ("not_found", True, 0)
    assert evidence(client, query, "view", view.pk).status_code == 404


def test_a_street_photo_follows_its_route(client, low_street_query, tmp_path):
    (photo := tmp_path / "street.jpg").write_bytes(
        to_jpeg(list(open_video(low_street_query[0]).sample(1, 480))[8].image)
    )
    query = ask(client, photo)
    Route.objects.filter(name="Low Street").update(name="Quay")
    spot = reread(client, query)["result"]["on_route"]
    assert (spot["route"], evidence(client, query, "frame", spot["frame_id"]).status_code) == ("Quay", 200)
    Route.objects.filter(name="Quay").delete()
    result = reread(client, query)["result"]
    assert (result["on_route"], result["withdrawn"]) == (None, True)


def test_a_route_that_is_rebuilt_while_a_video_is_located_still_answers(client, low_street_query, monkeypatch):
    locate, rebuilt = answering.locate, []

    def then_rebuild(*arguments, **options):
        answer = locate(*arguments, **options)
        if not rebuilt:
            with runner.in_this_process() as jobs:
                route_editing.rebuild(Route.objects.get(name="Low Street"))
            rebuilt.extend(jobs)
        return answer

    monkeypatch.setattr(answering, "locate", then_rebuild)
    query = ask(client, low_street_query[0])
    assert {picture[:2] for picture in frames_of(client, query)} == {b"\xff\xd8"}


def test_the_result_and_its_exports_agree_to_the_sample(client, two_streets):
    query = ask(client, two_streets)
    result, exported = query["result"], exports(client, query)
    first, second = result["segments"]
    assert (first["last_sample"], first["end_t"]) == (second["first_sample"], second["start_t"])
    points = [(point["lat"], point["lon"]) for point in result["track"]]
    lines = [points[segment["first_sample"] : segment["last_sample"] + 1] for segment in (first, second)]
    gpx, features = gpxpy.parse(exported["gpx"]), json.loads(exported["geojson"])["features"]
    assert [[(at.latitude, at.longitude) for at in track.segments[0].points] for track in gpx.tracks] == lines
    assert [[(lat, lon) for lon, lat in each["geometry"]["coordinates"][0]] for each in features] == lines
    assert [(float(row[1]), float(row[2])) for row in list(csv.reader(io.StringIO(exported["csv"])))[1:]] == points
    assert round(sum(geo.steps_m(geo.to_xyz(*np.transpose(line))).sum() for line in lines)) == result["distance_m"]
