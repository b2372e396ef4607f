"""Positions as points in space, in metres, so that nothing breaks at the antimeridian or the poles."""

import numpy as np
from numpy.typing import ArrayLike

from geoplace.foundation.errors import GeoPlaceError

EARTH_RADIUS_M = 6_371_008.8


def to_xyz(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    phi, lam = np.radians(lat), np.radians(lon)
    return EARTH_RADIUS_M * np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def to_lat_lon(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, z = np.moveaxis(xyz, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def steps_m(xyz: np.ndarray) -> np.ndarray:
    """The distance from each point to the next."""
    return np.linalg.norm(np.diff(xyz, axis=0), axis=1)


def travelled_m(xyz: np.ndarray) -> np.ndarray:
    """The distance along the line from its first point to each point."""
    return np.concatenate([[0.0], np.cumsum(steps_m(xyz))])


def bearing_deg(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Compass bearings between points that lie close together."""
    east = np.cross([0.0, 0.0, 1.0], start)
    north = np.cross(start, east) / EARTH_RADIUS_M
    step = end - start
    return np.degrees(np.arctan2((step * east).sum(-1), (step * north).sum(-1))) % 360


def interpolate(at: ArrayLike, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`np.interp` for points with several coordinates."""
    return np.stack([np.interp(np.asarray(at), known, axis) for axis in points.T], axis=-1)


def is_position(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """Receivers without a lock, and phones that strip the position, write 0, 0 or NaN."""
    return (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & (np.abs(lat) + np.abs(lon) > 1e-9)


def parse_position(text: str) -> tuple[float, float]:
    try:
        lat, lon = (float(part) for part in text.split(","))
    except ValueError:
        raise GeoPlaceError(f"“{text}” is not a position. Write LAT,LON in degrees, such as 51.5,-0.12.") from None
    if not is_position(lat, lon):
        raise GeoPlaceError(f"“{text}” is not a position: latitude runs to ±90, longitude to ±180; 0,0 means none.")
    return lat, lon


def parse_box(text: str) -> tuple[float, float, float, float]:
    """West, south, east and north, cut off at the edges of the world."""
    try:
        edges = np.array([float(part) for part in text.split(",")]).reshape(2, 2)
    except ValueError:
        edges = np.full((2, 2), np.nan)
    if not np.isfinite(edges).all():
        raise GeoPlaceError("A bounding box is four numbers: WEST,SOUTH,EAST,NORTH.")
    west, south, east, north = edges.clip((-180, -90), (180, 90)).ravel().tolist()
    return west, south, east, north


def lines(lat: np.ndarray, lon: np.ndarray, piece: np.ndarray) -> list[list[list[float]]]:
    """MultiLineString coordinates, cut between pieces and at the antimeridian."""
    cuts = np.flatnonzero((np.diff(piece) != 0) | (np.abs(np.diff(lon)) > 180)) + 1
    parts = np.split(np.column_stack([lon, lat]).round(7), cuts)
    return [np.repeat(part, 2 if len(part) == 1 else 1, axis=0).tolist() for part in parts if len(part)]
