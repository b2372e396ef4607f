"""A result as GPX, GeoJSON, CSV or a page of its own. Names stay text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import gpxpy.gpx
import numpy as np
from django.conf import settings
from django.template.loader import render_to_string

from geoplace.core.basemap import map_script
from geoplace.foundation import geo
from geoplace.queries.results import PhotoResult, Result, VideoResult
from places.models import Place

Feature = dict[str, Any]
LEAFLET = settings.ASSETS / "static/vendor/leaflet"


def features_of(result: Result) -> list[Feature]:
    """Each has a name, a confidence, and `samples`: its positions with their seconds into the video."""
    return list(_lines(result) if isinstance(result, VideoResult) else _spots(result))


def _lines(result: VideoResult) -> Iterator[Feature]:
    for segment in result.segments:
        samples = [[point.t, point.lat, point.lon] for point in result.track_of(segment)]
        _, lat, lon = np.array(samples).T
        line = {"type": "MultiLineString", "coordinates": geo.lines(lat, lon, np.zeros(len(lat)))}
        described = {key: getattr(segment, key) for key in ("confidence", "view", "start_t", "end_t")}
        yield _feature(line, segment.route, samples, **described)


def _spots(result: PhotoResult) -> Iterator[Feature]:
    shapes = Place.objects.in_bulk([named.place_id for named in result.places])
    for named in result.places:
        if place := shapes.get(named.place_id):
            centre = [[None, place.centre.y, place.centre.x]]
            yield _feature(json.loads(place.boundary.geojson), named.place, centre, confidence=named.confidence)
    if spot := result.on_route:
        point = {"type": "Point", "coordinates": [spot.lon, spot.lat]}
        yield _feature(point, spot.route, [[None, spot.lat, spot.lon]], confidence=spot.confidence)


def as_geojson(features: list[Feature]) -> str:
    return json.dumps({"type": "FeatureCollection", "features": features})


def as_gpx(features: list[Feature]) -> str:
    """The video has no clock, so a point's second is its name and not a time."""
    gpx = gpxpy.gpx.GPX()
    gpx.creator = "GeoPlace"
    for feature in features:
        name, samples = (
            re.sub("[\x00-\x1f\ufffe\uffff]", " ", feature["properties"]["name"]),
            feature["properties"]["samples"],
        )
        if samples[0][0] is None:
            gpx.waypoints.append(gpxpy.gpx.GPXWaypoint(samples[0][1], samples[0][2], name=name))
            continue
        gpx.tracks.append(gpxpy.gpx.GPXTrack(name))
        gpx.tracks[-1].segments.append(
            gpxpy.gpx.GPXTrackSegment([gpxpy.gpx.GPXTrackPoint(lat, lon, name=f"{t:g} s") for t, lat, lon in samples])
        )
    return gpx.to_xml()


def as_csv(features: list[Feature]) -> str:
    # Neighbouring segments share samples, to join their lines; a table has each second once.
    rows = {
        number if sample[0] is None else str(sample[0]): [
            *sample,
            _inert(feature["properties"]["name"]),
            feature["properties"]["confidence"],
        ]
        for number, feature in enumerate(features)
        for sample in feature["properties"]["samples"]
    }
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [["seconds", "lat", "lon", "name", "confidence"], *rows.values()]
    )
    return "\ufeff" + table.getvalue()  # without the mark, Excel misreads names


def as_page(features: list[Feature]) -> str:
    libraries = {name: (LEAFLET / f"leaflet.{name}").read_text() for name in ("js", "css")}
    return render_to_string("export.html", {"features": features, "leaflet": libraries, "map_script": map_script()})


def _feature(geometry: dict[str, Any], name: str, samples: list[list[Any]], **properties: Any) -> Feature:
    return {"type": "Feature", "geometry": geometry, "properties": {"name": name, **properties, "samples": samples}}


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, also one that it cut out at a semicolon or a tab."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", cell)


FORMATS: dict[str, tuple[str, Callable[[list[Feature]], str]]] = {
    "gpx": ("application/gpx+xml", as_gpx),
    "geojson": ("application/geo+json", as_geojson),
    "csv": ("text/csv; charset=utf-8", as_csv),
    "html": ("text/html; charset=utf-8", as_page),
}
