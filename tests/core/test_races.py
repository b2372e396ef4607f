"""Real transactions side by side. They commit, so each test removes what it made."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.gis.geos import GEOSGeometry
from django.db import IntegrityError, connection, transaction

from geoplace.core import database, edits, storage
from geoplace.core.entries import to_geos
from geoplace.core.privacy.models import NoGoArea
from geoplace.media.boundaries import around
from geoplace.operations.sweeping import remove_strays
from places.editing import GivenPlace, add_place
from places.models import Place
from routes.editing import add_route
from routes.models import Route
from tests.programs import wait_for

NAME = "Raced"


def together(*steps):
    def on_its_own_connection(step):
        try:
            return step()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(on_its_own_connection, steps))


@pytest.fixture(autouse=True)
def _tidy(db):
    yield

    def tidy():
        NoGoArea.objects.all().delete()
        for model in (Place, Route):
            for entry in model.objects.filter(name=NAME):
                edits.remove(entry)

    together(tidy)


@pytest.mark.parametrize("kind", ["place", "route"])
def test_simultaneous_additions_make_one_entry(studio, short_drive, monkeypatch, kind):
    both_have_looked, storing, photo = threading.Barrier(2), storage.storing, studio.photo(3)
    monkeypatch.setattr(storage, "storing", lambda files: (both_have_looked.wait(60), storing(files))[1])

    def add():
        return (
            add_place(GivenPlace(NAME, around(50, 8), [photo])) if kind == "place" else add_route(NAME, [short_drive])
        )

    before = set(storage.stored_names(f"{kind}s"))
    first, second = together(add, add)
    assert (first.entry.pk, first.created + second.created) == (second.entry.pk, 1)
    stored = list(first.entry.recordings.values_list("file", flat=True))
    assert (len(stored), set(stored)) == (1 if kind == "place" else 2, set(storage.stored_names(f"{kind}s")) - before)


def test_the_database_itself_refuses_a_second():
    for make in (lambda: Place(name="A", boundary=to_geos(around(1, 1))), lambda: Route(name="A", fingerprint="a")):
        with transaction.atomic():
            make().save()
            with pytest.raises(IntegrityError):
                make().save()


def test_an_area_that_is_saved_while_a_route_is_published_cuts_it():
    line, saved, published = GEOSGeometry("SRID=4326;MULTILINESTRING((8 49.99, 8 50.01))"), threading.Event(), []

    def save_area():
        with transaction.atomic():
            NoGoArea.objects.create(name=NAME, boundary=to_geos(around(50, 8)))
            saved.set()
            wait_for(lambda: published or database.rows("SELECT FROM pg_locks WHERE NOT granted"))

    def publish():
        saved.wait(60)
        with transaction.atomic():
            route = Route.objects.create(name=NAME, driven_line=line)
            Route.refresh_searchable([route.pk])
        published.append(route)

    together(save_area, publish)
    assert len(published[0].reread().line) == 2


def test_the_sweep_spares_a_file_whose_row_is_still_to_come(studio):
    def store_and_sweep():
        with transaction.atomic():
            place = add_place(GivenPlace(NAME, around(50, 8), [studio.photo(3)])).entry
            together(remove_strays)
            return place.recordings.get().file

    [file] = together(store_and_sweep)
    assert file.storage.exists(file.name)
