"""GPX, FIT, KML and GeoJSON tracks. A malformed value raises ValueError, which `read_track` explains."""

import io
import struct
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import fitdecode
import gpxpy
import gpxpy.gpx

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files, geojson, kml, spelling
from geoplace.media.gps.track import UNKNOWN, Fix

SEMICIRCLE_DEG = 180 / 2**31
TIME_LISTS = ("coordTimes", "times", "timestamps")
TIME_KEYS = ("time", "timestamp", "datetime", "when")


def read_gpx(path: Path) -> Iterator[Fix]:
    text = files.read_text(path).strip()
    if "<!ENTITY" in text:
        raise GeoPlaceError(f"{path.name} defines XML entities, which GPX has no use for.")
    if text.count("<trkpt") > limits.TRACK_POINTS:
        raise GeoPlaceError(f"{path.name} is over the limit of {limits.TRACK_POINTS:,} track points.")
    try:
        gpx = gpxpy.parse(text)
    except gpxpy.gpx.GPXException as error:
        raise GeoPlaceError(f"{path.name} is not valid GPX: {error}") from error
    segments: list[Sequence[Any]] = [segment.points for track in gpx.tracks for segment in track.segments]
    for number, points in enumerate(segments if any(segments) else [route.points for route in gpx.routes]):
        for point in points:
            yield _fix(point.longitude, point.latitude, _utc_s(point.time), number)._replace(
                locked=point.type_of_gpx_fix != "none"
            )


def read_fit(path: Path) -> Iterator[Fix]:
    content, segment, count = io.BytesIO(files.read_bytes(path)), 0, 0
    try:
        with fitdecode.FitReader(
            content, check_crc=fitdecode.CrcCheck.DISABLED, error_handling=fitdecode.ErrorHandling.IGNORE
        ) as reader:
            for frame in reader:
                if not isinstance(frame, fitdecode.FitDataMessage):
                    continue
                lat, lon, moment, event = (
                    frame.get_value(name, fallback=None)
                    for name in ("position_lat", "position_long", "timestamp", "event_type")
                )
                segment += event == "stop_all"
                if frame.name == "record" and lat is not None and lon is not None:
                    count += 1
                    yield Fix(lat * SEMICIRCLE_DEG, lon * SEMICIRCLE_DEG, _utc_s(moment), segment=segment)
    except (fitdecode.FitError, AssertionError, struct.error) as error:
        # A watch whose battery ran out leaves a file with no end.
        if not (count and isinstance(error, fitdecode.FitEOFError)):
            raise GeoPlaceError(f"{path.name} is not a valid FIT file: {error}") from error


def read_kml(path: Path) -> Iterator[Fix]:
    """Timed tracks if there are any; else timed points; else lines."""
    root = kml.read_kml(path)
    fixes = []
    for number, track in enumerate(kml.named(root, "Track")):
        times, points = ([(child.text or "").strip() for child in kml.named(track, name)] for name in ("when", "coord"))
        for point, utc_s in zip(points, _times(times, len(points)), strict=True):
            if point:
                lon, lat, *_ = map(spelling.parse_number, point.split())
                fixes.append(_fix(lon, lat, utc_s, number))
    if not fixes:
        marks = [
            mark
            for mark in kml.named(root, "Placemark")
            if mark.findtext("{*}TimeStamp/{*}when") and mark.find("{*}Point") is not None
        ]
        mark_times = _times([mark.findtext("{*}TimeStamp/{*}when", "").strip() for mark in marks], len(marks))
        fixes = [_fix(*kml.coordinates(mark)[0], utc_s, 0) for mark, utc_s in zip(marks, mark_times, strict=True)]
    lines = enumerate(kml.named(root, "LineString"))
    return iter(
        fixes
        if len(fixes) > 1
        else [_fix(*point, UNKNOWN, number) for number, line in lines for point in kml.coordinates(line)] or fixes
    )


def read_geojson(path: Path) -> Iterator[Fix]:
    """Timed points if there are any; else lines, with their times where converters put them."""
    document = geojson.read_geojson(path)
    lines, points, point_times = [], [], []
    for geometry, properties in geojson.geometries(document):
        named = {
            key.lower(): value
            for key, value in {**properties, **(properties.get("coordinateProperties") or {})}.items()
        }
        times: Any = next((named[key.lower()] for key in TIME_LISTS if named.get(key.lower())), [])
        kind, coordinates = geometry["type"].lower(), geometry["coordinates"]
        if kind == "point":
            points.append(coordinates)
            point_times.append(next((named[key] for key in TIME_KEYS if named.get(key)), None))
        elif kind == "linestring":
            lines.append((coordinates, times))
        elif kind == "multilinestring":
            lines += zip(coordinates, times or [[]] * len(coordinates), strict=True)
    if not lines or (sum(map(bool, point_times)) > 2 and not any(times for _, times in lines)):
        lines = [(points, point_times)]
    for number, (line, times) in enumerate(lines):
        for point, utc_s in zip(line, _times(times, len(line)), strict=True):
            lon, lat = (spelling.parse_number(str(value)) for value in point[:2])
            yield _fix(lon, lat, utc_s, number)


def _fix(lon: float, lat: float, utc_s: float, segment: int) -> Fix:
    if abs(lat) > 90 or abs(lon) > 180:
        raise ValueError(f"longitude {lon:g}, latitude {lat:g} is not on Earth")
    return Fix(lat, lon, utc_s, segment=segment)


def _times(values: Sequence[Any], count: int) -> list[float]:
    if values and len(values) != count:
        raise ValueError(f"{len(values)} times for {count} points")
    texts = ["" if value is None else str(value) for value in values]
    if (day_first := spelling.day_comes_first(texts)) is None:
        raise ValueError(f"“{texts[0]}” could be day/month or month/day; write the dates as year-month-day")
    return [spelling.parse_time(text, day_first) if text else UNKNOWN for text in texts] or [UNKNOWN] * count


def _utc_s(moment: Any) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if isinstance(moment, datetime) else UNKNOWN
