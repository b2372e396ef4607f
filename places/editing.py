"""Add, change and remove places. The command line, the admin and the API all come through here."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from django.db.models import QuerySet

from geoplace.core import edits, entries
from geoplace.core.database import catalogue_transaction
from geoplace.core.edits import Arrivals, Edit
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError, about
from geoplace.media import boundaries, files
from geoplace.media.inspection import open_footage
from geoplace.media.tables import POSITION_COLUMNS, Row, read_table
from geoplace.vision.dinov2 import BACKBONE
from places.models import Classifier, Place, Recording, View

KINDS = ("video", "photo")
COLUMNS = POSITION_COLUMNS | {
    "name": "name place placename title",
    "media": "media path folder file files photos",
    "description": "description notes",
}


@dataclass(frozen=True)
class GivenPlace:
    name: str
    boundary: shapely.MultiPolygon
    media: Sequence[Path]
    description: str = ""
    generated: bool = False


def add_place(new: GivenPlace) -> Edit:
    """The same name on the same spot is the same place. It gains the recordings that it does not have yet."""
    name, boundary = entries.clean_name(new.name), entries.to_geos(new.boundary)
    same = Place.objects.filter(name=name, boundary__intersects=boundary).order_by("pk")
    with _footage(new.media) as (footage, notes):
        arrivals = Arrivals(Recording, footage)
        with arrivals.stored(arrivals.unknown_to(same.first(), footage)):
            if place := same.first():
                edit = Edit(place, notes=notes)
                place.update(description=new.description or place.description)
                if not place.boundary.equals(boundary):
                    notes.append(f"“{name}” was on this spot already, and keeps its boundary.")
            else:
                place = Place.objects.create(
                    name=name, boundary=boundary, description=new.description, generated=new.generated
                )
                edit = Edit(place, created=True, notes=notes)
            return _attach(edit, arrivals, footage)


def change(
    place: Place,
    values: Mapping[str, Any],
    *,
    media: Sequence[Path] = (),
    replaced: Mapping[int, Path] | None = None,
    removed: Collection[int] = (),
) -> Edit:
    """`values` may hold a name, a description and a boundary. A replaced recording answers until the new one does."""
    replaced = replaced or {}
    with about("media"):
        for path in replaced.values():
            open_footage(path)
    with _footage(media) as (footage, notes):
        arrivals = Arrivals(Recording, [*footage, *replaced.values()])
        with arrivals.stored([*arrivals.unknown_to(place, footage), *replaced.values()]):
            edit = Edit(place := place.reread(), notes=notes)
            _set(place, values)
            if place.recordings.filter(pk__in=[*replaced, *removed]).count() < len({*replaced, *removed}):
                raise GeoPlaceError("That recording has been removed meanwhile.")
            place.recordings.filter(replaces__in=[*replaced, *removed]).delete()
            for pk, path in replaced.items():
                edit.recordings.append(arrivals.save(path, place=place, replaces_id=pk).pk)
            if removed:
                place.recordings.filter(pk__in=removed).delete()
                Classifier.objects.filter(place=place).delete()
                Place.refresh_searchable(place.pk)
                _index(place)
            return _attach(edit, arrivals, footage)


def rebuild(place: Place) -> None:
    _index(place, again=place.recordings.all())


def retry(place: Place) -> None:
    _index(place, again=place.recordings.exclude(error=""))


def refresh_outdated() -> None:
    """Queue again what another backbone described."""
    outdated = Recording.objects.filter(pk__in=View.objects.exclude(backbone=BACKBONE).values("recording"))
    for place in Place.objects.filter(pk__in=outdated.values("place")):
        _index(place, again=outdated.filter(place=place))


def abandon(edit: Edit) -> None:
    """Take back what an edit has not yet brought into the index. A new place that is left empty goes too."""
    place = edit.entry
    with catalogue_transaction():
        place.recordings.filter(pk__in=edit.recordings, views=None).delete()
        if edit.created and not place.recordings.exists():
            edits.remove(place)
        elif not place.recordings.filter(indexed=False).exists():
            place.jobs().filter(task="index_place").exclude(status=Job.Status.DONE).delete()
            if place.recordings.filter(pk__in=edit.recordings).exists():
                runner.submit("train_place", place.pk)


def is_nearly_done(edit: Edit) -> bool:
    """Whether an interruption comes too late to take it back."""
    return not edit.entry.recordings.filter(pk__in=edit.recordings, views=None).exists()


def _set(place: Place, values: Mapping[str, Any]) -> None:
    name, boundary = entries.clean_name(values.get("name", place.name)), values.get("boundary", place.boundary)
    place.update(description=values.get("description", place.description))
    if (name, boundary) != (place.name, place.boundary):
        if Place.objects.filter(name=name, boundary__intersects=boundary).exclude(pk=place.pk).exists():
            raise GeoPlaceError(
                f"Another place on this spot is named “{name}”. Add the pictures to it instead.", "name"
            )
        place.name, place.boundary = name, boundary
        place.save(update_fields=["name", "boundary", "centre", "fingerprint"])
        Place.refresh_searchable(place.pk)


def _attach(edit: Edit, arrivals: Arrivals, footage: Sequence[Path]) -> Edit:
    place = edit.entry
    new = {arrivals.digest(path): path for path in arrivals.unknown_to(place, footage)}
    edit.recordings += [arrivals.save(path, place=place).pk for path in new.values()]
    undone = place.recordings.filter(sha256__in=map(arrivals.digest, footage)).exclude(indexed=True, error="")
    if edit.recordings or undone.exists():
        edit.queued = True
        _index(place, again=undone)
    return edit


def _index(place: Place, again: QuerySet[Recording] | None = None) -> None:
    with catalogue_transaction():
        if again is not None:
            again.update(indexed=False, error="")
        runner.submit("index_place", place.pk)


@contextmanager
def _footage(media: Sequence[Path]) -> Iterator[tuple[list[Path], list[str]]]:
    """The videos and photos, and a note on the other files. Damaged ones among them are for the job to report."""
    with files.gathered(media) as found:
        footage = files.of_kind(found, *KINDS)
        with about("media"):
            if media and not footage:
                raise GeoPlaceError(f"There is no video or photo{' in ' + media[0].name if len(media) == 1 else ''}.")
            files.readable(footage, open_footage)
        yield footage, files.unused_note(found, footage)


def read_places(path: Path) -> list[GivenPlace]:
    """Every row of a places.csv, checked. One bad row refuses the file, so that nothing is half imported."""
    rows = read_table(path, COLUMNS, required=("name", "lat", "lon", "media"))
    if not rows:
        raise GeoPlaceError(f"{path.name} has a header and no places.")
    places, faults = [], []
    for row in rows:
        try:
            places.append(_read_place(row, path.parent))
        except GeoPlaceError as error:
            faults.append(str(error))
    if faults:
        raise GeoPlaceError(
            "\n".join([*faults[:20], f"Nothing was imported: {len(faults)} of {len(rows)} rows are bad."])
        )
    return places


def _read_place(row: Row, folder: Path) -> GivenPlace:
    lat, lon = row.position()
    try:
        if not geo.is_position(lat, lon):
            raise GeoPlaceError("the position is missing (0, 0)")
        if not row["media"]:
            raise GeoPlaceError("media is empty")
        media = _find(folder, row["media"])
        with _footage([media]):
            return GivenPlace(entries.clean_name(row["name"]), boundaries.around(lat, lon), [media], row["description"])
    except GeoPlaceError as error:
        raise row.error(str(error)) from error


def _find(folder: Path, written: str) -> Path:
    """A path as typed on Windows, with backslashes and in any letter case."""
    path = folder
    for part in Path(written.replace("\\", "/").replace("\0", "")).parts:
        alike = (
            []
            if os.path.exists(path / part) or not os.path.isdir(path)
            else [n for n in os.listdir(path) if n.lower() == part.lower()]
        )
        path /= alike[0] if len(alike) == 1 else part
    return path
