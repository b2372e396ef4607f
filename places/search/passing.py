"""The known places along a track."""

from collections.abc import Sequence

from geoplace.core import database

PASSING_M = 50


def places_passed(track: Sequence[tuple[float, float, float]]) -> list[tuple[float, int, str]]:
    """From seconds, latitudes and longitudes: when each shown place was nearest, its number and its name."""
    found = database.rows(
        """SELECT DISTINCT ON (place.id) sample.t, place.id, place.name
        FROM unnest(%s::float[], %s::float[], %s::float[]) AS sample(t, lat, lon),
        LATERAL (SELECT ST_Point(lon, lat, 4326) AS point, %s::float AS reach) AS here
        JOIN places_place AS place ON place.searchable
            -- The box lets the spatial index do the sifting.
            AND place.boundary && ST_Expand(point, reach / 110000 / greatest(cosd(ST_Y(point)), 0.01), reach / 110000)
            AND ST_DWithin(place.boundary::geography, point::geography, reach)
        ORDER BY place.id, ST_Distance(place.centre::geography, point::geography)""",
        [*([sample[column] for sample in track] for column in range(3)), PASSING_M],
    )
    return sorted(found)
