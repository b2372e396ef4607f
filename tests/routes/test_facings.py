"""The THI method, and routes seen from 360° and rear-facing cameras."""

from dataclasses import replace

import numpy as np
import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.video import open_video
from geoplace.town import footage
from geoplace.town.footage import SPHERE, Trip
from geoplace.town.render import Lens, Scene
from routes.editing import add_route
from routes.models import FrameVector, Route, Skyline
from tests.asking import locate
from tests.conftest import STREETS

pytestmark = pytest.mark.usefixtures("catalogue")
STREET = [(1, 1), (1, 3)]


def add_turned(studio, folder, lens, turn_deg, **settings):
    """A drive up STREET with the camera turned."""
    video, poses = studio.drive("turned.mp4", Trip(STREET, speed_m_s=12, lens=Lens(64, 36)), with_track=True)
    frames = footage.drive_frames(Scene(studio.town), lens, replace(poses, heading_deg=poses.heading_deg + turn_deg))
    footage.write_video(folder / "turned.mp4", frames, 10, spherical=lens.spherical)
    with runner.in_this_process():
        return add_route("Turned", [folder / "turned.mp4"], video.with_suffix(".gpx"), **settings).entry


def assert_found(query, method, view):
    path, truth = query
    answer = locate(path, method=method)
    assert {segment["view"] for segment in answer["segments"]} == {view}
    assert len(answer["track"]) > 0.8 * truth.times_s[-1]
    assert np.median(truth.errors_m(answer["track"])) < 12


@pytest.fixture(scope="module")
def oncoming(studio):
    return studio.drive("oncoming.mp4", Trip(STREET[::-1], speed_m_s=13, shake_deg=0.5))


def test_thi_finds_another_lane_speed_and_light(low_street_query):
    assert_found(low_street_query, "thi", "forward")


def test_thi_does_not_find_another_town(other_studio):
    assert (
        locate(other_studio.drive("far.mp4", Trip([(0, 0), (1, 0), (1, 1)]))[0], method="thi")["status"] == "not_found"
    )


def test_one_360_drive_finds_videos_going_either_way(studio, oncoming, tmp_path):
    route = add_turned(studio, tmp_path, SPHERE, -70, forward_deg=70)
    assert sorted(route.sequences.values_list("view", flat=True)) == ["forward", "left", "reverse", "right"]
    along = studio.drive("along.mp4", Trip(STREET, lane_m=4, speed_m_s=14))
    for method in ("auto", "thi"):
        assert_found(along, method, "forward")
        assert_found(oncoming, method, "reverse")


def test_a_rear_facing_camera_finds_oncoming_videos(studio, oncoming, tmp_path):
    add_turned(studio, tmp_path, Lens(), 180, rear_facing=True)
    for method in ("auto", "thi"):
        assert_found(oncoming, method, "reverse")


def test_a_360_query(studio):
    assert_found(
        studio.drive("sphere.mp4", Trip(STREETS["Low Street"], speed_m_s=15, fps=3, lens=SPHERE)), "auto", "forward"
    )


def test_footage_with_no_sky_says_so_and_still_works(studio, tmp_path):
    Route.objects.all().delete()
    route = add_turned(studio, tmp_path, Lens(horizon=0.0), 0)
    route.refresh_from_db()
    assert "No skyline image" in route.notes
    assert route.searchable
    assert not Skyline.objects.exists()
    with pytest.raises(GeoPlaceError, match="No route has a skyline image"):
        locate(tmp_path / "turned.mp4", method="thi")


def test_a_query_with_frames_too_far_apart_says_so(low_street_query, tmp_path):
    footage.write_video(
        tmp_path / "sparse.mp4", (frame.image for frame in open_video(low_street_query[0]).sample(1, 480)), 1
    )
    answer = locate(tmp_path / "sparse.mp4", method="thi")
    assert answer["status"] == "not_found"
    assert "too far apart" in answer["notes"][0]


def test_the_skyline_is_tried_when_the_streets_are_black_and_only_then(studio, low_street_query):
    FrameVector.objects.all().delete()  # among so few streets, even a silhouette is found by its appearance
    path, truth = studio.drive("black.mp4", Trip(STREETS["Low Street"], lane_m=3, speed_m_s=12), "silhouette")
    answer = locate(path)
    assert (answer["evidence"], answer["status"]) == ("thi", "found")
    assert np.median(truth.errors_m(answer["track"])) < 12
    by_day = locate(low_street_query[0])
    assert (by_day["evidence"], by_day["status"]) == ("appearance", "not_found")
