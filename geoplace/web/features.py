"""What is in view on the map: one query for each layer, and a bounded answer however much there is."""

import json
import math
from typing import Any

from geoplace.core import database

CLUSTER_PX = 56
MOST_CELLS_ACROSS = 36
SMALLEST_BOUNDARY_PX = 8
BOUNDARY_BYTES = 120_000
ROUTE_BYTES = 220_000
FEATURE_BYTES = 125  # what a feature takes beside its name and geometry
NAME_LETTERS = 60
UNCLUSTERED_ZOOM = 18

Box = tuple[float, float, float, float]


def in_view(box: Box, zoom: int, layers: set[str]) -> dict[str, Any]:
    west, south, east, north = box
    # A client that names a wide box and a close zoom gets the detail of the box.
    pixel_deg = max(360 / 256 / 2**zoom, max(east - west, north - south) / CLUSTER_PX / MOST_CELLS_ACROSS)
    view = {"west": west, "south": south, "east": east, "north": north, "pixel": pixel_deg, "letters": NAME_LETTERS}
    view["digits"] = min(7, max(1, math.ceil(-math.log10(pixel_deg))))
    places = _places(view, zoom) if "places" in layers else []
    routes, truncated = _routes(view) if "routes" in layers else ([], False)
    return {"type": "FeatureCollection", "features": places + routes, "truncated": truncated}


def _places(view: dict[str, Any], zoom: int) -> list[dict[str, Any]]:
    span_deg = max(view["east"] - view["west"], view["north"] - view["south"])
    cell_deg = max(view["pixel"] * (CLUSTER_PX if zoom < UNCLUSTERED_ZOOM else 2), span_deg / MOST_CELLS_ACROSS / 4)
    found = database.rows(
        """WITH seen AS (
            SELECT id, centre FROM places_place
            WHERE searchable AND boundary && ST_MakeEnvelope(%(west)s, %(south)s, %(east)s, %(north)s, 4326)
        ), grid AS (
            -- A handful of places is never clustered more than needed; a crowd always is.
            SELECT CASE WHEN count(*) > 300 THEN greatest(%(cell)s, %(coarse)s) WHEN count(*) > 30 THEN %(cell)s
                ELSE %(cell)s / 3 END AS cell FROM seen
        ), cells AS (
            SELECT count(*) AS size, min(id) AS id, avg(x) AS x, avg(y) AS y,
                ARRAY[min(x), min(y), max(x), max(y)] AS box
            FROM (SELECT id, ST_X(centre) AS x, ST_Y(centre) AS y FROM seen) AS centres, grid
            GROUP BY floor(x / cell), floor(y / cell)
        ), drawn AS (
            SELECT cells.*, left(name, %(letters)s) AS name,
                CASE WHEN size = 1 AND ST_XMax(boundary) - ST_XMin(boundary) > %(smallest)s * %(pixel)s
                THEN ST_AsGeoJSON(ST_Simplify(boundary, %(pixel)s / 2, true), %(digits)s) END AS shape
            FROM cells JOIN places_place USING (id)
        )
        SELECT size, id, name, x, y, box,
            CASE WHEN sum(length(shape)) OVER (ORDER BY length(shape), id) <= %(budget)s THEN shape END FROM drawn""",
        view | {"cell": cell_deg, "coarse": span_deg / 26, "smallest": SMALLEST_BOUNDARY_PX, "budget": BOUNDARY_BYTES},
    )
    features = []
    for size, pk, name, x, y, box, shape in found:
        point = {"type": "Point", "coordinates": [round(x, 6), round(y, 6)]}
        if size > 1:
            features.append(_feature(point, kind="cluster", count=size) | {"bbox": [round(edge, 6) for edge in box]})
        else:
            features.append(_feature(json.loads(shape) if shape else point, kind="place", id=pk, name=name))
    return features


def _routes(view: dict[str, Any]) -> tuple[list[dict[str, Any]], bool]:
    """The longest first, as many as fit."""
    found = database.rows(
        """WITH drawn AS MATERIALIZED (
            SELECT id, left(name, %(letters)s) AS name, directions, length_m,
                ST_AsGeoJSON(ST_Simplify(ST_CollectionExtract(ST_ClipByBox2D(line, view), 2), %(pixel)s, true),
                    %(digits)s) AS shape
            FROM routes_route, ST_MakeEnvelope(%(west)s, %(south)s, %(east)s, %(north)s, 4326) AS view
            WHERE searchable AND line && view AND ST_Intersects(line, view)
        )
        SELECT id, name, directions, shape, total FROM (
            SELECT *, count(*) OVER () AS total,
                sum(length(shape) + octet_length(name) + %(overhead)s) OVER (ORDER BY length_m DESC, id) AS bytes
            FROM drawn WHERE shape NOT LIKE '%%[]%%'
        ) AS sized WHERE bytes <= %(budget)s""",
        view | {"budget": ROUTE_BYTES, "overhead": FEATURE_BYTES},
    )
    features = [
        _feature(json.loads(shape), kind="route", id=pk, name=name, directions=ways)
        for pk, name, ways, shape, _ in found
    ]
    return features, bool(found) and found[0][-1] > len(found)


def _feature(geometry: dict[str, Any], **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}
