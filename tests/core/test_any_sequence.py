"""Any sequence of edits, each of which may fail or be killed at any SQL statement, or find the disk full."""

import errno
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest
import shapely
from django.core.files.storage import FileSystemStorage
from django.db import connection, transaction
from django.test import TestCase, override_settings
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from geoplace.core import edits, storage
from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.core.privacy.models import NoGoArea
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.boundaries import around
from geoplace.operations.sweeping import sweep
from geoplace.town import footage
from geoplace.town.footage import Trip
from geoplace.town.render import Lens, Scene
from geoplace.vision.images import shrink, to_jpeg
from places import editing as place_editing
from places.models import Place
from routes import editing as route_editing
from routes.models import Draft, Route, Sequence
from tests.asking import locate, recognize

LONGITUDES = (8, 9)  # of the good tracks, and of the place


class Killed(BaseException):
    pass


class InjectedError(Exception):
    pass


faults = st.none() | st.just("disk") | st.tuples(st.sampled_from([InjectedError, Killed]), st.integers(0, 75))


@contextmanager
def injected(fault):
    statements, save, depth = [], FileSystemStorage._save, len(connection.savepoint_ids)

    def as_in_autocommit():
        """A statement that fails outside any transaction of GeoPlace's must not spoil the test's own."""
        if len(connection.savepoint_ids) == depth:
            transaction.set_rollback(False)

    def count(execute, sql, *arguments):
        as_in_autocommit()
        if "SAVEPOINT" not in sql and "advisory_unlock" not in sql:
            statements.append(sql)
            if isinstance(fault, tuple) and len(statements) == fault[1] + 1:
                raise fault[0]
        return execute(sql, *arguments)

    def fill(*arguments):
        save(*arguments)
        raise OSError(errno.ENOSPC, "full")

    with (
        mock.patch.object(FileSystemStorage, "_save", fill if fault == "disk" else save),
        connection.execute_wrapper(count),
    ):
        try:
            yield
        finally:
            as_in_autocommit()


class Curator(RuleBasedStateMachine):
    """`lon` and `photos` are what the route and the place should answer from; None while there is no such entry."""

    files: Path

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(override_settings(MEDIA_ROOT=self.stack.enter_context(tempfile.TemporaryDirectory())))
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)
        for model in (Place, Route, Job):
            model.objects.all().delete()
        self.lon, self.photos, self.hidden, self.answered = None, set(), False, None

    def teardown(self):
        self.stack.close()

    def attempt(self, action, fault, *, abort=False):
        """Returns "refused", "failed" or "done". Whatever was killed is run again, as after a restart."""
        edit, outcome = None, "refused"
        killed = isinstance(fault, tuple) and fault[0] is Killed  # then no file is deleted after the commit either
        with TestCase.captureOnCommitCallbacks(execute=not killed), runner.held_back():
            with suppress(GeoPlaceError, OSError, InjectedError, Killed), injected(fault):
                edit, outcome = action(), "done"
                self.work(1 if abort else 99)
            if abort and edit and edit.queued:
                route_editing.abandon(edit)
                outcome = "refused"
            self.work(99)
        sweep()
        return "failed" if outcome == "done" and edit and edit.queued and edit.entry.status.error else outcome

    def work(self, most):
        for _ in range(most):
            if job := Job.objects.filter(status__in=Job.UNFINISHED).order_by("pk").first():
                runner.run(job.pk)

    @initialize()
    def start(self):
        self.give_track(LONGITUDES[0], None, False)
        self.give_photo("0.jpg", None, None)

    @rule(lon=st.sampled_from([*LONGITUDES, "bad"]), fault=faults, abort=st.sampled_from([False, False, True]))
    def give_track(self, lon, fault, abort):
        track, route = self.files / f"{lon}.csv", Route.objects.first()

        def action():
            if route:
                return route_editing.change(route, {}, track=track)
            return route_editing.add_route("Street", [self.files / "0.mp4"], track)

        had = route and [recording.name for recording in route.recordings.all()]
        if self.attempt(action, fault, abort=abort) == "done" and track.name not in (had or ()):
            assert lon != "bad"
            self.lon = lon

    @rule(video=st.sampled_from(["0.mp4", "1.mp4", "bad.mp4"]), fault=faults)
    def replace_video(self, video, fault):
        if route := Route.objects.first():
            old, track = route.recordings.all()
            if (
                self.attempt(lambda: route_editing.change(route, {}, replaced={old.pk: self.files / video}), fault)
                == "done"
            ):
                self.lon = int(Path(track.name).stem)
                assert route.recordings.first().sha256 == storage.sha256(self.files / video)
            elif self.lon:
                assert list(route.recordings.all()) == [old, track]

    @rule(photo=st.sampled_from(["0.jpg", "1.jpg", "bad.jpg"]), replaces=st.none() | st.integers(0, 2), fault=faults)
    def give_photo(self, photo, replaces, fault):
        path, old = self.files / photo, None if replaces is None else self.recording(replaces)

        def action():
            if old:
                return place_editing.change(old.place, {}, replaced={old.pk: path})
            return place_editing.add_place(place_editing.GivenPlace("Hall", around(50, LONGITUDES[0]), [path]))

        outcome, wanted = self.attempt(action, fault), self.without(old) | {photo}
        # A job can fail after the photo is in, in training.
        if outcome == "done" or (outcome == "failed" and self.indexed() == wanted):
            assert photo != "bad.jpg"
            self.photos = wanted

    @rule(number=st.integers(0, 2), fault=faults)
    def remove_photo(self, number, fault):
        if old := self.recording(number):
            wanted = self.without(old)
            if self.attempt(lambda: place_editing.change(old.place, {}, removed=[old.pk]), fault) != "refused":
                self.photos = wanted

    @rule(model=st.sampled_from([Place, Route]), fault=faults)
    def remove_entry(self, model, fault):
        if (entry := model.objects.first()) and self.attempt(lambda: edits.remove(entry), fault) == "done":
            self.lon, self.photos = (self.lon, set()) if model is Place else (None, self.photos)

    @rule(fault=faults)
    def hide_or_show(self, fault):
        @transaction.atomic
        def action():
            if not NoGoArea.objects.all().delete()[0]:
                NoGoArea.objects.create(boundary=to_geos(shapely.MultiPolygon([shapely.box(7, 49, 10, 51)])))

        self.hidden ^= self.attempt(action, fault) == "done"

    def recording(self, number):
        recordings = list(place.recordings.all()) if (place := Place.objects.first()) else []
        return recordings[number % len(recordings)] if recordings else None

    def without(self, old):
        others = old and old.place.recordings.filter(name=old.name).exclude(pk=old.pk).exclude(views=None).exists()
        return self.photos - {old.name} if old and not others else self.photos

    def indexed(self):
        return set(Place.objects.exclude(views=None).values_list("views__recording__name", flat=True))

    @invariant()
    def every_file_has_its_row_and_every_row_its_file(self):
        owned = [
            name for model, column in storage.file_columns() for name in model.objects.values_list(column, flat=True)
        ]
        assert sorted(storage.stored_names("")) == sorted(owned)
        assert not Draft.objects.exists()
        assert not Sequence.objects.exclude(draft=None).exists()

    @invariant()
    def each_entry_answers_from_its_last_good_state(self):
        assert self.indexed() == self.photos
        for photo in self.photos:
            assert recognize(self.files / photo)["place"] == (None if self.hidden else "Hall")
        assert Sequence.objects.exists() == bool(self.lon)
        if self.lon:
            found = {round(point["lon"]) for point in locate(self.files / "0.mp4")["track"]}
            assert found == (set() if self.hidden else {self.lon})


@pytest.mark.django_db
def test_any_sequence_of_edits_and_faults(studio, tmp_path):
    scene, Curator.files = Scene(studio.town), tmp_path
    for number in range(2):
        trip = Trip([(0, 1), (2, 1)], fps=1, lens=Lens(256, 144), part=(0.1, 0.5), lane_m=1.5 + number / 2)
        footage.film_drive(scene, trip, tmp_path / f"{number}.mp4")
        (tmp_path / f"{number}.jpg").write_bytes(
            to_jpeg(shrink(footage.still(scene, studio.town.landmarks[number]), 256))
        )
    (tmp_path / "bad.jpg").write_bytes((tmp_path / "0.jpg").read_bytes()[:3000])
    (tmp_path / "bad.mp4").write_text("no video")
    (tmp_path / "bad.csv").write_text("seconds,lat,lon\n900,50,8\n901,50.0001,8")
    for lon in LONGITUDES:
        (tmp_path / f"{lon}.csv").write_text(
            "seconds,lat,lon\n" + "\n".join(f"{t},{50 + t / 1e4},{lon}" for t in range(10))
        )
    run_state_machine_as_test(Curator, settings=settings(max_examples=7, stateful_step_count=12))
