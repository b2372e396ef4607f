"""Which places a photo shows, and how sure that is."""

from typing import Any

import numpy as np

from geoplace import database
from geoplace.errors import GeoPlaceError
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.photos import Photo
from geoplace.vision import panorama
from places import evidence
from places.models import Place
from places.recognition import ranking
from places.recognition.closer_look import look_closer
from places.recognition.ranking import IMAGE_PX, RANKING

MOST_POINTS_SHOWN = 200
PANORAMA_YAWS_DEG = range(0, 360, 60)


class NoPlacesError(GeoPlaceError):
    pass


def recognize(
    photo: Photo, *, top: int = 5, near: tuple[float, float] | None = None, method: str = "auto"
) -> dict[str, Any]:
    if photo.projection != EQUIRECTANGULAR:
        return _recognize(photo.image(IMAGE_PX), top, near or photo.position, method)
    sphere = photo.image(panorama.FACADE_PANORAMA_PX)
    answers = [
        _recognize(panorama.look_at_facade(sphere, yaw), top, near or photo.position, method) | {"yaw_deg": yaw}
        for yaw in PANORAMA_YAWS_DEG
    ]
    return max(answers, key=lambda answer: answer["confidence"])


def _recognize(image: np.ndarray, top: int, near: tuple[float, float] | None, method: str) -> dict[str, Any]:
    with database.snapshot():
        if not (places := Place.objects.filter(searchable=True).count()):
            raise NoPlacesError("The catalogue has no places yet. A curator must add one first.")
        nearest = Place.nearest(*near, RANKING.primed_places) if near else []
        nearby = {pk: distance_m for pk, distance_m in nearest if distance_m <= RANKING.priming_reach_m}

        def judge(picture: np.ndarray) -> ranking.Verdict:
            boosted = method == "boosted"
            candidates = evidence.by_boosting(picture) if boosted else evidence.by_appearance(picture, top, nearby)
            if not candidates:
                raise GeoPlaceError("The places are still being indexed. Try again shortly.")
            return ranking.decide(candidates, places, nearby, ranking.BOOSTED if boosted else ranking.APPEARANCE)

        verdict = look_closer(image, judge(image), judge)
        listed = [*verdict.ranked[:top], *(candidate for candidate, _ in verdict.shown)]
        names = dict(Place.objects.filter(pk__in=[c.place_id for c in listed]).values_list("pk", "name"))
    shown = [
        {
            "place": names[candidate.place_id],
            "place_id": candidate.place_id,
            "confidence": round(confidence, 3),
            "view_id": candidate.view_id,
            "points": candidate.points[:: len(candidate.points) // MOST_POINTS_SHOWN + 1].round(4).tolist(),
        }
        for candidate, confidence in verdict.shown
    ]
    return {
        "status": "found" if shown else "not_found",
        "place": shown[0]["place"] if shown else None,
        "confidence": round(verdict.confidence, 3),
        "places": shown,
        "candidates": [
            {"place": names[c.place_id], "place_id": c.place_id, "score": round(c.score, 4)}
            for c in verdict.ranked[:top]
        ],
    }
