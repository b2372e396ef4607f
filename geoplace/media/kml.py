"""The geometries in a KML or KMZ file, for the readers of tracks and of boundaries."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files
from geoplace.media.spelling import parse_number


def read_kml(path: Path) -> Element:
    if path.suffix.lower() != ".kml":
        with tempfile.TemporaryDirectory(prefix="geoplace-") as scratch:
            folder = files.unzip(path, Path(scratch), limits.TEXT_BYTES)
            inside = [file for file in files.inside(folder) if file.suffix.lower() == ".kml"]
            if not inside:
                raise GeoPlaceError(f"{path.name} holds no KML file.")
            return read_kml(min(inside, key=lambda file: len(file.parts)))
    try:
        return ElementTree.fromstring(files.read_text(path).strip())
    except (ParseError, ValueError) as error:
        raise GeoPlaceError(f"{path.name} is not valid KML: {error}.") from error


def named(parent: Element, name: str) -> Iterator[Element]:
    """Descendants in any namespace: KML has had four."""
    return parent.iterfind(f".//{{*}}{name}")


def coordinates(parent: Element) -> list[tuple[float, float]]:
    """Longitude and latitude, without heights. Raises ValueError."""
    text = ",".join(part.strip() for part in parent.findtext(".//{*}coordinates", "").split(","))
    points = [point.rstrip(",").split(",") for point in text.split()]
    if any(len(point) not in (2, 3) for point in points):
        raise ValueError("coordinates must be longitude,latitude with decimal points")
    return [(parse_number(point[0]), parse_number(point[1])) for point in points]
