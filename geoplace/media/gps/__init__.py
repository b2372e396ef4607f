"""The one reader of GPS tracks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.gps import formats, nmea
from geoplace.media.gps.table import read_csv
from geoplace.media.gps.track import Fix, Track, build_track

__all__ = ["Fix", "Track", "build_track", "read_track"]


def _read_log(path: Path) -> Iterable[Fix]:
    """Loggers write either under these suffixes."""
    return nmea.read_nmea(path) if nmea.is_nmea(path) else read_csv(path)


READERS: dict[str, Callable[[Path], Iterable[Fix]]] = {
    ".gpx": formats.read_gpx,
    ".nmea": nmea.read_nmea,
    ".nma": nmea.read_nmea,
    ".fit": formats.read_fit,
    ".kml": formats.read_kml,
    ".kmz": formats.read_kml,
    ".geojson": formats.read_geojson,
    ".json": formats.read_geojson,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".log": _read_log,
    ".txt": _read_log,
}


def read_track(path: Path) -> Track:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise GeoPlaceError(f"{path.name} is not a track file: {', '.join(READERS)} are read.")
    try:
        track = build_track(path.name, reader(path))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise GeoPlaceError(f"{path.name} has a malformed position or time: {str(error)[:200]}") from error
    if track is None:
        raise GeoPlaceError(f"{path.name} holds no track with a usable position.")
    return track
