"""Add places and their recordings. The command line, the admin and the API all come through here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely

from geoplace.core import entries, storage
from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import boundaries, files
from geoplace.media.photos import open_photo
from geoplace.media.tables import POSITION_COLUMNS, Row, read_table
from geoplace.media.video import open_video
from geoplace.vision.dinov2 import BACKBONE
from places.models import Place, Recording, View

COLUMNS = POSITION_COLUMNS | {
    "name": "name place placename title",
    "media": "media path folder file files photos",
    "description": "description notes",
}


@dataclass(frozen=True)
class PlaceDraft:
    name: str
    boundary: shapely.MultiPolygon
    media: Sequence[Path]
    description: str = ""
    generated: bool = False


def add_place(new: PlaceDraft) -> tuple[Place, int]:
    """The place, and how many recordings it gained. The same name on the same spot is the same place."""
    name, boundary = entries.clean_name(new.name), to_geos(new.boundary)
    place = Place.objects.filter(name=name, boundary__intersects=boundary).first()
    place = place or Place(name=name, boundary=boundary, description=new.description, generated=new.generated)
    return place, attach(place, new.media)


def attach(place: Place, media: Sequence[Path]) -> int:
    """Save the place with those of the videos and photos that it does not have yet, and queue their indexing."""
    with files.gathered(media) as gathered:
        footage = {storage.sha256(path): path for path in checked_footage(gathered)}
        known = set(place.recordings.values_list("sha256", flat=True)) if place.pk else set()
        added = [
            (Recording(place=place, sha256=digest), path) for digest, path in footage.items() if digest not in known
        ]
        with entries.storing(added):
            if not place.pk:
                place.save()
            Recording.objects.bulk_create(recording for recording, _ in added)
            if place.recordings.filter(indexed=False).exists() or not place.searchable:
                reindex(place)
    return len(added)


def checked_footage(paths: Sequence[Path]) -> list[Path]:
    footage = files.of_kind(paths, "video", "photo")
    if not footage:
        raise GeoPlaceError(f"There is no video or photo{' in ' + paths[0].name if len(paths) == 1 else ''}.")
    for path in footage:
        (open_video if files.kind_of(path) == "video" else open_photo)(path)
    return footage


def reindex(place: Place, *, everything: bool = False) -> None:
    if everything:
        place.recordings.update(indexed=False)
    runner.submit("index_place", place.pk)


def refresh_outdated() -> None:
    """Queue again what another backbone described."""
    outdated = Recording.objects.filter(pk__in=View.objects.exclude(backbone=BACKBONE).values("recording"))
    outdated.update(indexed=False)
    for place in Place.objects.filter(pk__in=outdated.values("place")):
        reindex(place)


def read_places(path: Path) -> list[PlaceDraft]:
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


def _read_place(row: Row, folder: Path) -> PlaceDraft:
    lat, lon = row.position()
    try:
        if not geo.is_position(lat, lon):
            raise GeoPlaceError("the position is missing (0, 0)")
        if not row["media"]:
            raise GeoPlaceError("media is empty")
        media = _find(folder, row["media"])
        with files.gathered([media]) as gathered:
            checked_footage(gathered)
        return PlaceDraft(entries.clean_name(row["name"]), boundaries.around(lat, lon), [media], row["description"])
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
