"""A change to a route takes over in one step, or leaves no trace."""

import shutil
from contextlib import contextmanager

import click
import pytest

from geoplace.cli import adding
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.video import open_video
from geoplace.town.footage import Trip
from geoplace.vision.images import to_jpeg
from routes import editing
from routes.models import Draft, Frame, Route
from tests.asking import locate, upload
from tests.media import cameras

pytestmark = pytest.mark.usefixtures("catalogue")


def state_of(route):
    route = route.reread()
    frames = Frame.objects.filter(sequence__route=route).order_by("pk").values_list("pk", flat=True)
    return route.line.wkt, route.offset_s, route.notes, list(route.recordings.values_list("pk", "name")), list(frames)


@pytest.fixture
def route():
    return Route.objects.get(name="Low Street")


@pytest.fixture
def press_ctrl_c(monkeypatch):
    def at(wanted):
        stages = [wanted]

        def progress(stage, share):
            if stage in stages:
                stages.clear()
                raise KeyboardInterrupt

        monkeypatch.setattr(adding, "progress_bar", contextmanager(lambda: (yield progress)))

    return at


@pytest.mark.parametrize("change", ["track", "offset"])
def test_a_bad_change_leaves_no_trace(route, other_days_track, low_street_query, change):
    before = state_of(route)
    with runner.in_this_process():
        editing.change(
            route,
            {"offset_s": 5000} if change == "offset" else {},
            track=other_days_track if change == "track" else None,
        )
    assert (route.status.state, state_of(route)) == ("failed", before)
    assert locate(low_street_query[0])["status"] == "found"


def test_the_old_state_answers_until_the_new_is_published(route, other_days_track):
    before = state_of(route)
    editing.change(route, {"offset_s": 0}, track=other_days_track)
    runner.run(route.status.job)
    assert state_of(route)[:3] == before[:3]
    runner.run(route.status.job)
    assert route.reread().line.centroid.x == pytest.approx(8)
    assert [recording.name for recording in route.recordings.all()] == ["Low Street.mp4", "other.gpx"]


def test_a_track_that_is_only_found_does_not_replace_a_live_one(route, studio, tmp_path):
    before, video = state_of(route), shutil.copy(studio.folder / "Low Street.mp4", tmp_path / "again.mp4")
    (tmp_path / "again.gpx").write_text(cameras.gpx(cameras.northward(range(int(open_video(video).duration_s) + 1))))
    with runner.in_this_process():
        edit = editing.add_route("again", [video])
    assert (state_of(route), "It keeps its track. To use again.gpx" in edit.notes[0]) == (before, True)
    with runner.in_this_process():
        editing.add_route("again", [video], tmp_path / "again.gpx")
    assert route.reread().line.centroid.x == pytest.approx(8)


@pytest.mark.parametrize("stage", ["Describing Low Street", "Building the index"])
def test_an_aborted_change_is_never_applied(route, studio, press_ctrl_c, stage):
    before = state_of(route)
    press_ctrl_c(stage)
    with pytest.raises(click.Abort):
        adding.add_all(editing, [("a", lambda: editing.add_route("a", [studio.folder / "Low Street.mp4"], offset_s=2))])
    assert not Job.objects.filter(status__in=Job.UNFINISHED).exists()
    with runner.in_this_process():
        runner.submit("reindex_routes", 0)
    assert (route.status.state, state_of(route)) == ("ready", before)


def test_ctrl_c_keeps_the_routes_that_were_read(studio, short_drive, press_ctrl_c, capsys):
    second, _ = studio.drive("second.mp4", Trip([(0, 2), (1, 2)], fps=2), with_track=True)
    press_ctrl_c("Describing B")
    with pytest.raises(click.Abort):
        adding.add_all(
            editing,
            [("A", lambda: editing.add_route("A", [short_drive])), ("B", lambda: editing.add_route("B", [second]))],
        )
    assert [(route.name, route.status.state) for route in Route.objects.filter(name__in="AB")] == [("A", "ready")]
    said = capsys.readouterr()
    assert (said.out[:3], said.err) == ("A: ", "Error: B: interrupted, and taken back\n")
    assert locate(short_drive)["segments"][0]["route"] == "A"


def test_a_lost_video_is_replaced_through_the_api(curator, short_drive, tmp_path):
    with runner.in_this_process():
        route = editing.add_route("Short", [short_drive]).entry
    address = f"/api/routes/{route.pk}/recordings/"
    route.recordings.first().file.storage.delete(route.recordings.first().file.name)
    with runner.in_this_process():
        editing.rebuild(route)
    assert route.status.error == "The stored copy of short-drive.mp4 is missing."
    video, track = curator.get(address).json()
    assert "needs footage" in curator.delete(f"{address}{video['id']}/").json()["detail"]
    with runner.in_this_process():
        assert (
            curator.put(
                f"{address}{video['id']}/", {"media": upload(shutil.copy(short_drive, tmp_path / "b.mp4"))}
            ).status_code
            == 202
        )
        assert [each["state"] for each in curator.get(address).json() if each != track] == ["leaving", "waiting"]
        assert locate(short_drive)["status"] == "found"
    assert [each["name"] for each in curator.get(address).json()] == [video["name"], track["name"]]
    assert (route.status.state, Draft.objects.count()) == ("ready", 0)


def test_damaged_photos_and_strange_files_are_named_and_the_rest_make_the_route(short_drive, tmp_path):
    rows = ["file,lat,lon"]
    for number, frame in enumerate(open_video(short_drive).sample(1, 480)):
        whole = to_jpeg(frame.image)
        (tmp_path / f"{number}.jpg").write_bytes({2: whole[: len(whole) // 2], 4: b"nothing"}.get(number, whole))
        rows.append(f"{number}.jpg,{50 + number / 1e4},8")
    (tmp_path / "track.csv").write_text("\n".join(rows))
    (tmp_path / "plan.pdf").write_text("?")
    with runner.in_this_process():
        edit = editing.add_route("Walk", [tmp_path])
    route = edit.entry.reread()
    assert (route.status.state, edit.notes) == ("ready", ["Not used: plan.pdf."])
    assert ("2.jpg is damaged" in route.notes, "4.jpg is not a JPEG" in route.notes) == (True, True)


def test_a_new_route_that_fails_keeps_its_files_to_be_corrected(short_drive):
    with runner.in_this_process():
        route = editing.add_route("Short", [short_drive]).entry
        editing.change(route, {"offset_s": 5000})
    assert (route.status.state, route.recordings.count()) == ("failed", 2)
    with runner.in_this_process():
        editing.change(route, {"offset_s": None})
    assert route.status.state == "ready"
    with pytest.raises(GeoPlaceError, match="already, as “Low Street”"):
        editing.change(route, {}, replaced={route.recordings.first().pk: short_drive.with_name("Low Street.mp4")})


def test_a_command_run_again_reports_the_failure_of_what_it_had_left(route, studio, capsys):
    def add():
        return editing.add_route("a", [studio.folder / "Low Street.mp4"], offset_s=5000)

    add()
    with pytest.raises(SystemExit):
        adding.add_all(editing, [("a", add)])
    assert "No frame of the video lies on the track" in capsys.readouterr().err
