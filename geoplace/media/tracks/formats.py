"""Track formats that a library reads."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import gpxpy
import gpxpy.gpx

from geoplace.errors import GeoPlaceError
from geoplace.media import files
from geoplace.media.tracks.track import UNKNOWN, Fix


def _utc_s(moment: datetime | None) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else UNKNOWN


def read_gpx(path: Path) -> Iterator[Fix]:
    try:
        gpx = gpxpy.parse(files.read_text(path).strip())
    except gpxpy.gpx.GPXException as error:
        raise GeoPlaceError(f"{path.name} is not valid GPX: {error}") from error
    segments = (segment for track in gpx.tracks for segment in track.segments)
    for number, segment in enumerate(segments):
        for point in segment.points:
            yield Fix(
                point.latitude,
                point.longitude,
                _utc_s(point.time),
                segment=number,
                locked=point.type_of_gpx_fix != "none",
            )
