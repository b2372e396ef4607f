from itertools import chain

import numpy as np
import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.video import open_video
from geoplace.town.footage import Trip, write_video
from routes.editing import add_route
from routes.models import FrameVector, Route, Vocabulary
from tests.asking import locate
from tests.conftest import STREETS

pytestmark = pytest.mark.usefixtures("catalogue")


def images(path, start_s=0, end_s=1e9):
    return (frame.image for frame in open_video(path).sample(0.1, 480) if start_s <= frame.time_s < end_s)


@pytest.fixture(scope="module")
def unknown_drive(other_studio):
    return other_studio.drive("unknown.mp4", Trip([(0, 1), (2, 1)], speed_m_s=13))[0]


def test_another_lane_speed_and_light(low_street_query):
    path, truth = low_street_query
    answer = locate(path)
    assert answer["segments"][0]["route"] == "Low Street"
    assert len(answer["track"]) >= truth.times_s[-1] - 1
    assert np.diff([sample["t"] for sample in answer["track"]]).max() <= 1
    assert truth.errors_m(answer["track"]).max() < 15


def test_a_video_that_crosses_two_routes(studio):
    path, truth = studio.drive("both.mp4", Trip([(0, 1), (2, 1), (2, 3)], speed_m_s=14, part=(0.2, 0.8)))
    answer = locate(path)
    assert [segment["route"] for segment in answer["segments"]] == ["Low Street", "High Street"]
    assert truth.errors_m(answer["track"]).max() < 25


def test_another_town_is_not_found(unknown_drive):
    answer = locate(unknown_drive)
    assert (answer["status"], answer["track"], answer["segments"]) == ("not_found", [], [])


def test_leaving_the_known_area_and_returning(low_street_query, unknown_drive, tmp_path):
    known = low_street_query[0]
    write_video(
        tmp_path / "spliced.mp4", chain(images(known, 0, 6), images(unknown_drive, 0, 6), images(known, 8, 14)), 10
    )
    answer = locate(tmp_path / "spliced.mp4")
    assert len(answer["segments"]) == 2
    assert not [sample for sample in answer["track"] if 6 <= sample["t"] < 12]


def test_a_shared_bonnet_and_logo_prove_nothing(studio, low_street_query, unknown_drive, tmp_path):
    bonnet = np.random.default_rng(0).integers(0, 255, (9, 48, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    reference, _ = studio.drive("bonnet.mp4", Trip(STREETS["Low Street"]), "sunny", with_track=True)
    for source in (reference, low_street_query[0], unknown_drive):
        write_video(tmp_path / source.name, (np.vstack([image[:180], bonnet]) for image in images(source)), 10)
    Route.objects.all().delete()
    with runner.in_this_process():
        add_route("Bonnet", [tmp_path / reference.name], reference.with_suffix(".gpx"))
    assert locate(tmp_path / unknown_drive.name)["status"] == "not_found"
    assert locate(tmp_path / low_street_query[0].name)["status"] == "found"


def test_a_deleted_route_leaves_the_answers_at_once(low_street_query):
    Route.objects.filter(name="Low Street").delete()
    assert "Low Street" not in [segment["route"] for segment in locate(low_street_query[0])["segments"]]


def test_a_large_enough_vocabulary_is_kept_when_a_route_is_added(studio):
    Vocabulary.objects.update(fitted_frames=600)
    vocabulary, vectors = Vocabulary.objects.get().pk, set(FrameVector.objects.values_list("pk", flat=True))
    video, _ = studio.drive("third.mp4", Trip([(1, 2), (1, 3)]), with_track=True)
    with runner.in_this_process():
        add_route("Third", [video], video.with_suffix(".gpx"))
    assert Vocabulary.objects.get().pk == vocabulary
    assert vectors < set(FrameVector.objects.values_list("pk", flat=True))


def test_a_route_without_gps_leaves_nothing(low_street_query):
    with pytest.raises(GeoPlaceError, match="no GPS"):
        add_route("Lost", [low_street_query[0]])
    assert Route.objects.count() == len(STREETS)


def test_adding_a_route_again_keeps_its_track_and_corrections(studio):
    Route.objects.filter(name="Low Street").update(offset_s=0.5)
    edit = add_route("Again", [studio.folder / "Low Street.mp4"])
    assert (edit.entry.name, edit.entry.offset_s, edit.entry.recordings.count(), edit.queued) == (
        "Low Street",
        0.5,
        2,
        False,
    )


def test_a_video_that_runs_past_the_end_of_its_route_is_not_drawn_back(studio, low_street_query):
    Route.objects.all().delete()
    video, _ = studio.drive("short.mp4", Trip(STREETS["Low Street"], part=(0, 0.6)), "sunny", with_track=True)
    with runner.in_this_process():
        add_route("Short", [video], video.with_suffix(".gpx"))
    path, truth = low_street_query
    assert truth.errors_m(locate(path)["track"]).max() < 50
