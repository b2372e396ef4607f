"""The one reader of GPS tracks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from geoplace.errors import GeoPlaceError
from geoplace.media.tracks import formats
from geoplace.media.tracks.table import read_csv
from geoplace.media.tracks.track import Fix, Track, build_track

__all__ = ["Fix", "Track", "build_track", "read_track"]

READERS: dict[str, Callable[[Path], Iterable[Fix]]] = {
    ".gpx": formats.read_gpx,
    ".csv": read_csv,
    ".tsv": read_csv,
}


def read_track(path: Path) -> Track:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise GeoPlaceError(f"{path.name} is not a track file: {', '.join(READERS)} are read.")
    track = build_track(path.name, reader(path))
    if track is None:
        raise GeoPlaceError(f"{path.name} holds no track with a usable position.")
    return track
