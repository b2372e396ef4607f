"""A query keeps its own copies of the reference pictures that its answer rests on, so they outlive the index."""

from django.db import connection

from geoplace.foundation.errors import CatalogueChangedError
from geoplace.queries.answer import Answer
from geoplace.queries.models import Evidence
from geoplace.queries.results import Result, VideoResult
from routes.answer import RouteAnswer

TABLES = {Evidence.Kind.VIEW: "places_view", Evidence.Kind.FRAME: "routes_frame"}


def keep(query_id: int, answer: Answer) -> None:
    """Call it within the transaction that stores the answer."""
    spots = (
        [*answer.samples, *answer.leads] if isinstance(answer, RouteAnswer) else [answer.on_route, *answer.route_leads]
    )
    sightings = [] if isinstance(answer, RouteAnswer) else [*answer.places.sightings, *answer.places.leads]
    _copy(query_id, Evidence.Kind.FRAME, {spot.frame.id for spot in spots if spot and spot.frame})
    _copy(query_id, Evidence.Kind.VIEW, {sighting.view_id for sighting in sightings})


def is_shown(result: Result, kind: str, number: int) -> bool:
    if any(number == (lead.frame_id if kind == Evidence.Kind.FRAME else lead.view_id) for lead in result.leads):
        return True
    if isinstance(result, VideoResult):
        return kind == Evidence.Kind.FRAME and any(point.frame_id == number for point in result.track)
    if kind == Evidence.Kind.FRAME:
        return result.on_route is not None and result.on_route.frame_id == number
    return any(place.view_id == number for place in result.places)


def _copy(query_id: int, kind: Evidence.Kind, numbers: set[int]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO queries_evidence (query_id, kind, number, image)
            SELECT %s, %s, id, image FROM {TABLES[kind]} WHERE id = ANY(%s::bigint[])""",
            [query_id, kind.value, list(numbers)],
        )
        if cursor.rowcount < len(numbers):
            raise CatalogueChangedError
