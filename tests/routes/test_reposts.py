"""Clips as they really arrive, and what must not count as evidence."""

from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
import pytest

from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.core.privacy.models import NoGoArea
from geoplace.foundation.vicinity import Vicinity
from geoplace.media.boundaries import around
from geoplace.media.video import open_video
from geoplace.town import footage
from geoplace.town.footage import SPHERE, Trip, write_video
from geoplace.town.render import Scene
from routes.editing import add_route
from routes.models import Route, Vocabulary
from tests import editors
from tests.asking import ask, evidence, exports, locate, recognize, reread
from tests.conftest import STREETS

pytestmark = pytest.mark.usefixtures("catalogue")
PLAIN = {"mirrored": False, "turned_deg": 0, "framed": False}
EDITS = {
    "plain": (np.copy, {}),
    "mirrored": (np.fliplr, {"mirrored": True}),
    "sideways and mirrored": (lambda each: np.rot90(np.fliplr(each), -1), {"mirrored": True, "turned_deg": 90}),
    "between bars": (editors.between_bars, {"framed": True}),
    "upright": (lambda each: each[:, 164:316], {}),
}


def seconds_of(path):
    return [frame.image for frame in open_video(path).sample(1, 480)]


def as_video(path, pictures):
    write_video(path, map(np.ascontiguousarray, pictures), 1)
    return path


def add_northward(name, video, lon=13.5):
    """With a made-up track far from the town."""
    rows = (f"{second},{41.9 + second * 1e-4},{lon}" for second in range(40))
    video.with_suffix(".csv").write_text("\n".join(["seconds,lat,lon", *rows]))
    with runner.in_this_process():
        return add_route(name, [video], video.with_suffix(".csv")).entry


@pytest.fixture(scope="module")
def known(low_street_query):
    return seconds_of(low_street_query[0])[:10]


@pytest.fixture(scope="module")
def foreign(other_studio):
    return seconds_of(other_studio.drive("foreign.mp4", Trip([(0, 1), (2, 1)], speed_m_s=13, fps=2))[0])[:12]


@pytest.mark.parametrize("kind", EDITS)
def test_a_repost_is_located_and_says_what_was_undone(low_street_query, known, tmp_path, kind):
    edit, undone = EDITS[kind]
    answer = locate(as_video(tmp_path / "repost.mp4", map(edit, known)))
    assert {key: answer[key] for key in PLAIN} == PLAIN | undone
    assert len(answer["notes"]) == len(undone)
    assert len(answer["track"]) >= 9
    radii_m = [sample["error_m"] for sample in answer["track"]]
    assert (low_street_query[1].errors_m(answer["track"]) <= radii_m).mean() >= 0.9
    assert max(radii_m) < 45
    assert all(abs(sample["heading_deg"] - 90) < 10 for sample in answer["track"])


def test_a_360_query_is_found_by_whichever_view_matches(studio, tmp_path):
    poses = footage.poses_of(studio.town, Trip(STREETS["Low Street"][::-1], speed_m_s=15, fps=1, part=(0.2, 0.8)))
    turned = replace(poses, heading_deg=poses.heading_deg + 90)
    write_video(tmp_path / "sphere.mp4", footage.drive_frames(Scene(studio.town), SPHERE, turned), 1, spherical=True)
    track = locate(tmp_path / "sphere.mp4")["track"]
    assert len(track) >= len(poses.times_s) - 1
    assert poses.errors_m(track).max() < 20
    assert {round(sample["heading_deg"] / 20) % 18 for sample in track} == {0}


def test_a_cut_starts_a_new_journey_even_where_a_car_could_have_driven_on(studio, tmp_path):
    day, dusk = (
        seconds_of(studio.drive(f"{light}.mp4", Trip(STREETS["Low Street"], speed_m_s=3, fps=1, part=part), light)[0])
        for light, part in (("sunny", (0.2, 0.3)), ("dusk", (0.49, 0.59)))
    )
    answer = locate(as_video(tmp_path / "cut.mp4", day + dusk))
    assert [segment["start_t"] for segment in answer["segments"]] == [0, len(day)]


@pytest.mark.parametrize(("card", "seconds"), [("plain", 3), ("picture", 3), ("picture", 1)])
def test_a_shared_title_card_locates_nothing(studio, known, foreign, tmp_path, card, seconds):
    Route.objects.all().delete()
    opening = [editors.title_card() if card == "plain" else editors.stamped(seconds_of(studio.pan(0))[1][:270, :480])]
    add_northward("Tour", as_video(tmp_path / "tour.mp4", chain(opening * seconds, known)))
    assert locate(as_video(tmp_path / "other.mp4", chain(opening * 3, foreign)))["status"] == "not_found"
    excerpt = locate(as_video(tmp_path / "excerpt.mp4", chain(opening * 2, known[3:8])))
    assert [sample["t"] for sample in excerpt["track"]] == [2, 3, 4, 5, 6]


def test_a_catalogue_of_one_short_route_finds_its_excerpt_and_nothing_else(studio, known, foreign, tmp_path):
    Route.objects.all().delete()
    video, _ = studio.drive("lane.mp4", Trip(STREETS["Low Street"], fps=2, part=(0.1, 0.4)), "sunny", with_track=True)
    with runner.in_this_process():
        add_route("Lane", [video], video.with_suffix(".gpx"))
    excerpt = [each[20:-20, 40:-40] // 2 for each in seconds_of(video)[1:5]]
    assert len(locate(as_video(tmp_path / "excerpt.mp4", excerpt))["track"]) == 4
    for name, pictures in {"foreign": foreign[:5], "high": seconds_of(studio.folder / "High Street.mp4")[6:11]}.items():
        assert locate(as_video(tmp_path / f"{name}.mp4", pictures))["status"] == "not_found"


def test_footage_in_two_cities_is_a_tie(client, curator, studio, known, tmp_path):
    copy = add_northward("Copy", as_video(tmp_path / "copy.mp4", seconds_of(studio.folder / "Low Street.mp4")))
    original = Route.objects.get(name="Low Street")
    assert "same pictures as “Low Street”" in curator.get(f"/api/routes/{copy.pk}/").json()["properties"]["notes"]
    assert "same pictures as “Copy”" in curator.get(f"/admin/routes/route/{original.pk}/change/").text
    assert not Route.objects.get(name="High Street").twins.exists()

    query = ask(client, clip := as_video(tmp_path / "clip.mp4", known))
    leads = {lead["route"]: lead for lead in query["result"]["leads"][:2]}
    assert (query["result"]["status"], query["result"]["track"], set(leads)) == (
        "not_found",
        [],
        {"Low Street", "Copy"},
    )
    assert not any("Copy" in text for text in exports(client, query).values())
    assert evidence(client, query, "frame", leads["Copy"]["frame_id"]).status_code == 200

    assert {each["route"] for each in ask(client, clip, near="41.91,13.51")["result"]["segments"]} == {"Copy"}
    assert {each["route"] for each in locate(clip, near=Vicinity(36, -20, 5000))["segments"]} == {"Low Street"}

    NoGoArea.objects.create(name="Private", boundary=to_geos(around(leads["Copy"]["lat"], leads["Copy"]["lon"])))
    assert leads["Copy"] not in reread(client, query)["result"]["leads"]
    assert evidence(client, query, "frame", leads["Copy"]["frame_id"]).status_code == 404
    copy.delete()
    assert "same pictures" not in str(original.remarks())


def test_a_wrong_position_neither_hides_an_answer_nor_forces_one(known, foreign, tmp_path):
    high_street = Route.objects.get(name="High Street").line.centroid
    near = Vicinity(high_street.y, high_street.x, 20)
    assert {each["route"] for each in locate(as_video(tmp_path / "a.mp4", known), near=near)["segments"]} == {
        "Low Street"
    }
    assert locate(as_video(tmp_path / "b.mp4", foreign[:5]), near=near)["status"] == "not_found"


def test_a_vocabulary_that_an_upgrade_discarded_is_fitted_by_the_first_query(known, tmp_path):
    Vocabulary.objects.update(backbone="", arrays=b"")
    assert locate(as_video(tmp_path / "clip.mp4", known[:4]))["status"] == "found"


def test_a_stamp_along_one_route_places_no_street_photo_on_it(studio, foreign, tmp_path):
    Route.objects.filter(name="Low Street").delete()
    drive = seconds_of(studio.folder / "Low Street.mp4")
    add_northward("Surveyed", as_video(tmp_path / "surveyed.mp4", map(editors.with_logo, drive)))
    routes = []
    for number, picture in enumerate([drive[8][10:, 20:], *foreign[::3]]):
        cv2.imwrite(str(path := tmp_path / f"{number}.jpg"), editors.with_logo(picture))
        routes.append((recognize(path)["on_route"] or {}).get("route"))
    assert routes == ["Surveyed", None, None, None, None]
