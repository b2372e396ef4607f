"""The geometries in a GeoJSON file, for the readers of tracks and of boundaries."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files


def read_geojson(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(files.read_text(path))
    except (ValueError, RecursionError) as error:
        raise GeoPlaceError(f"{path.name} is not valid JSON: {error}.") from error
    if not isinstance(document, dict):
        raise GeoPlaceError(f"{path.name} is JSON, but not GeoJSON.")
    return document


def geometries(node: Any, properties: Any = None) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each simple geometry, with the properties of its feature."""
    if isinstance(node, list):
        for child in node:
            yield from geometries(child, properties)
    elif isinstance(node, dict):
        if "coordinates" in node:
            yield node, properties if isinstance(properties, dict) else {}
        for key in ("features", "geometry", "geometries"):
            yield from geometries(node.get(key), node.get("properties", properties))
