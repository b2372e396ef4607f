"""A stored result as it may be shown now: places and areas can have been hidden since it was found."""

from typing import Any

from geoplace.privacy.models import NoGoArea
from geoplace.queries.models import Query
from places.models import Place
from routes.concealing import conceal


def visible_result(query: Query) -> dict[str, Any] | None:
    if (result := query.result) is None:
        return None
    if query.kind == Query.Kind.VIDEO:
        return conceal(result)
    listed = [each["place_id"] for each in (*result["places"], *result["candidates"])]
    shown = set(Place.objects.filter(pk__in=listed, searchable=True).values_list("pk", flat=True))
    places, candidates = (
        [each for each in result[key] if each["place_id"] in shown] for key in ("places", "candidates")
    )
    spot = result["on_route"]
    return result | {
        "status": "found" if places else "not_found",
        "place": places[0]["place"] if places else None,
        "confidence": places[0]["confidence"] if places else 0.0 if result["places"] else result["confidence"],
        "places": places,
        "candidates": candidates,
        "on_route": spot if spot and not NoGoArea.hides(spot["lat"], spot["lon"]) else None,
    }
