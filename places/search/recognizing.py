"""Which places a photo shows, and how sure that is."""

from dataclasses import replace

import numpy as np

from geoplace.core import database
from geoplace.foundation.errors import GeoPlaceError, OutdatedIndexError
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.photos import Photo
from geoplace.vision import panorama
from geoplace.vision.dinov2 import BACKBONE
from places.answer import PlaceAnswer, PlaceScore, Sighting
from places.models import Place, View
from places.recognition import ranking
from places.recognition.closer_look import look_closer
from places.recognition.ranking import IMAGE_PX, RANKING
from places.search import by_appearance, by_boosting

MOST_POINTS_SHOWN = 200
SPARE_CANDIDATES = 50  # they move up when others are hidden, so that a short list gives nothing away
PANORAMA_YAWS_DEG = range(0, 360, 60)


def has_places() -> bool:
    return View.objects.exists()


def recognize(
    photo: Photo, *, top: int = 5, near: tuple[float, float] | None = None, method: str = "auto"
) -> PlaceAnswer:
    """Hidden places compete too: one of them must not be taken for a look-alike that is shown."""
    if photo.projection != EQUIRECTANGULAR:
        return _recognize(photo.image(IMAGE_PX), top, near or photo.position, method)
    sphere = photo.image(panorama.FACADE_PANORAMA_PX)
    answers = [
        replace(_recognize(panorama.look_at_facade(sphere, yaw), top, near or photo.position, method), yaw_deg=yaw)
        for yaw in PANORAMA_YAWS_DEG
    ]
    return max(answers, key=lambda answer: (_names_a_shown_place(answer), answer.confidence))


def _names_a_shown_place(answer: PlaceAnswer) -> bool:
    return Place.objects.filter(pk__in=[sighting.place_id for sighting in answer.sightings], searchable=True).exists()


def _recognize(image: np.ndarray, top: int, near: tuple[float, float] | None, method: str) -> PlaceAnswer:
    with database.snapshot():
        if not (places := View.objects.filter(backbone=BACKBONE).values("place").distinct().count()):
            if has_places():
                raise OutdatedIndexError
            raise GeoPlaceError("The catalogue has no places yet. A curator must add one first.")
        nearest = Place.nearest(*near, RANKING.primed_places) if near else []
        nearby = {pk: distance_m for pk, distance_m in nearest if distance_m <= RANKING.priming_reach_m}

        def judge(picture: np.ndarray) -> ranking.Verdict:
            if method == "boosted":
                candidates, scale = by_boosting.candidates_for(picture), ranking.BOOSTED
            else:
                candidates, scale = by_appearance.candidates_for(picture, top, nearby), ranking.APPEARANCE
            if not candidates:
                raise GeoPlaceError("The places are still being indexed. Try again shortly.")
            return ranking.decide(candidates, places, nearby, scale)

        verdict = look_closer(image, judge(image), judge)
    return PlaceAnswer(
        [_sighting(*shown) for shown in verdict.shown],
        [PlaceScore(each.place_id, round(each.score, 4)) for each in verdict.ranked[: top + SPARE_CANDIDATES]],
        round(verdict.confidence, 3),
    )


def _sighting(candidate: ranking.Candidate, confidence: float) -> Sighting:
    points = candidate.points[:: len(candidate.points) // MOST_POINTS_SHOWN + 1]
    return Sighting(candidate.place_id, round(confidence, 3), candidate.view_id, points.round(4).tolist())
