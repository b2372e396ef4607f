"""The known places along a track."""

from collections.abc import Mapping, Sequence
from typing import Any

from geoplace import database

PASSING_M = 50


def places_passed(track: Sequence[Mapping[str, float]]) -> list[dict[str, Any]]:
    """In order of passing, each with the time at which it was nearest."""
    found = database.rows(
        """SELECT DISTINCT ON (place.id) sample.t, place.id, place.name
        FROM unnest(%s::float[], %s::float[], %s::float[]) AS sample(t, lat, lon),
        LATERAL (SELECT ST_Point(lon, lat, 4326) AS point, %s::float AS reach) AS here
        JOIN places_place AS place ON place.searchable
            -- The box lets the spatial index do the sifting.
            AND place.boundary && ST_Expand(point, reach / 110000 / greatest(cosd(ST_Y(point)), 0.01), reach / 110000)
            AND ST_DWithin(place.boundary::geography, point::geography, reach)
        ORDER BY place.id, ST_Distance(place.centre::geography, point::geography)""",
        [*([sample[key] for sample in track] for key in ("t", "lat", "lon")), PASSING_M],
    )
    return [{"place": name, "place_id": pk, "t": time_s} for time_s, pk, name in sorted(found)]
