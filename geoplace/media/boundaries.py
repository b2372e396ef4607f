"""The one reader of boundaries: a polygon file in, a valid flat MultiPolygon in longitude and latitude out."""

import struct
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry import shape

from geoplace.foundation import geo, limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files, geojson, kml

POINT_RADIUS_M = 15.0
EDGES_AT_A_TIME = 16
MOST_NEAR_EDGES = 2_000_000  # pairs whose boxes meet; an outline has about three for each edge
MALFORMED = (
    ValueError,
    TypeError,
    KeyError,
    IndexError,
    AttributeError,
    OverflowError,
    RecursionError,
    struct.error,
    shapely.errors.ShapelyError,
)


class NoPolygonError(GeoPlaceError):
    """The file is readable, and may be a track."""


def read_boundary(path: Path) -> shapely.MultiPolygon:
    readers = {
        ".geojson": _from_geojson,
        ".json": _from_geojson,
        ".kml": _from_kml,
        ".kmz": _from_kml,
        ".zip": _from_zip,
    }
    if path.suffix.lower() not in readers:
        raise GeoPlaceError(f"{path.name} is not a boundary file: GeoJSON, KML, KMZ or a zipped Shapefile.")
    return _boundary(path.name, lambda: readers[path.suffix.lower()](path))


def parse_geojson(document: Any) -> shapely.MultiPolygon:
    return _boundary("The GeoJSON", lambda: _polygons(document))


def _boundary(source: str, read: Callable[[], list[shapely.Geometry]]) -> shapely.MultiPolygon:
    try:
        if not (polygons := read()):
            raise NoPolygonError(f"{source} holds no polygon, so it is not a boundary.")
        return clean_boundary(shapely.GeometryCollection(polygons))
    except MALFORMED as error:
        raise GeoPlaceError(f"{source} has a malformed polygon: {error}.") from error


def clean_boundary(geometry: shapely.Geometry) -> shapely.MultiPolygon:
    """Flat, valid, and cut at the antimeridian."""
    points = shapely.get_coordinates(geometry)
    if len(points) > limits.BOUNDARY_POINTS:
        raise GeoPlaceError(f"The boundary is over the limit of {limits.BOUNDARY_POINTS:,} points.")
    if not (np.abs(points) <= (360, 90)).all():
        raise GeoPlaceError("The boundary is not in degrees of longitude, then latitude, and names no other system.")
    flat = shapely.force_2d(geometry)
    if len(points) and np.ptp(points[:, 0]) > 180:
        flat = shapely.transform(flat, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
    _refuse_a_tangle(flat)
    whole = shapely.union_all([shapely.make_valid(part, method="structure") for part in shapely.get_parts(flat)])
    world = shapely.box(-180, -90, 180, 90)
    parts = shapely.get_parts([translate(whole, shift).intersection(world) for shift in (-360, 0, 360)])
    polygons = [part for part in parts if isinstance(part, shapely.Polygon) and part.area > 0]
    if not polygons:
        raise GeoPlaceError("The boundary encloses no area.")
    return shapely.MultiPolygon(polygons)


def _refuse_a_tangle(polygons: shapely.Geometry) -> None:
    rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(polygons)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    is_edge = np.diff(ring) == 0
    edges = shapely.linestrings(np.stack([points[:-1][is_edge], points[1:][is_edge]], axis=1))
    tree, crossings, near = shapely.STRtree(edges), 0, 0
    # A few at a time, so that a tangle is refused before all its crossings are found.
    step = max(1, min(EDGES_AT_A_TIME, MOST_NEAR_EDGES // max(len(edges), 1)))
    for start in range(0, len(edges), step):
        own, other = tree.query(edges[start : start + step])
        near += len(own)
        later = other > start + own + 1
        if near <= MOST_NEAR_EDGES:
            crossings += shapely.crosses(edges[start + own[later]], edges[other[later]]).sum()
        if crossings > limits.BOUNDARY_CROSSINGS or near > MOST_NEAR_EDGES:
            raise GeoPlaceError(
                f"The boundary is too tangled to be mended; the limit is {limits.BOUNDARY_CROSSINGS:,} crossings."
                " Are its points in order?"
            )


def around(lat: float, lon: float) -> shapely.MultiPolygon:
    """The boundary of a place that has only a position."""
    radius_deg = np.degrees(POINT_RADIUS_M / geo.EARTH_RADIUS_M)
    turn = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    east = radius_deg * np.cos(turn) / max(np.cos(np.radians(lat)), 1e-3)
    return clean_boundary(
        shapely.Polygon(np.column_stack([lon + east, np.clip(lat + radius_deg * np.sin(turn), -90, 90)]))
    )


def _from_geojson(path: Path) -> list[shapely.Geometry]:
    return _polygons(geojson.read_geojson(path))


def _polygons(document: Any) -> list[shapely.Geometry]:
    polygons = [shape(found) for found, _ in geojson.geometries(document) if found["type"].lower().endswith("polygon")]
    # RFC 7946 dropped the `crs` member, but QGIS still writes it.
    return _reprojected(polygons, (document.get("crs") or {}).get("properties", {}).get("name"))


def _from_kml(path: Path) -> list[shapely.Geometry]:
    return [
        shapely.Polygon(
            kml.coordinates(outer),
            [kml.coordinates(ring) for ring in polygon.iterfind("{*}innerBoundaryIs/{*}LinearRing")],
        )
        for polygon in kml.named(kml.read_kml(path), "Polygon")
        for outer in kml.named(polygon, "outerBoundaryIs")
    ]


def _from_zip(path: Path) -> list[shapely.Geometry]:
    import shapefile

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="geoplace-")))
        inside = {str(file).lower(): file for file in files.inside(files.unzip(path, scratch, limits.TEXT_BYTES))}
        layers = [name.removesuffix(".shp") for name in inside if name.endswith(".shp")]
        if not layers:
            raise NoPolygonError(f"{path.name} holds no Shapefile (.shp).")
        polygons = []
        for layer in layers:
            try:
                shapes = shapefile.Reader(shp=stack.enter_context(inside[f"{layer}.shp"].open("rb"))).shapes()
            except shapefile.ShapefileException as error:
                raise ValueError(error) from error
            system = files.read_text(inside[f"{layer}.prj"]) if f"{layer}.prj" in inside else None
            polygons += _reprojected(
                [shape(found) for found in shapes if found and "POLYGON" in found.shapeTypeName], system
            )
        return polygons


def _reprojected(polygons: list[shapely.Geometry], system: str | None) -> list[shapely.Geometry]:
    if not system or not polygons:
        return polygons
    import pyproj

    try:
        # Names and WKT only: a PROJ string could name files on this machine.
        source = pyproj.CRS.from_wkt(system) if "[" in system else pyproj.CRS.from_string(system.replace("=", ""))
        transformer = pyproj.Transformer.from_crs(source, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise GeoPlaceError(f"The boundary's coordinate system is not known: {system[:80]}") from error
    return [
        shapely.transform(polygon, lambda xy: np.column_stack(transformer.transform(*xy.T))) for polygon in polygons
    ]
