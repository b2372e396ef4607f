"""Which places a photo shows, and how sure that is."""

from dataclasses import replace

import numpy as np

from geoplace.core import database
from geoplace.foundation import choice
from geoplace.foundation.errors import GeoPlaceError, OutdatedIndexError
from geoplace.foundation.vicinity import Vicinity
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.photos import Photo
from geoplace.vision import overlays, panorama
from geoplace.vision.dinov2 import BACKBONE
from places.answer import PlaceAnswer, PlaceScore, Sighting
from places.models import Place, View
from places.recognition.closer_look import look_closely
from places.recognition.ranking import IMAGE_PX, Candidate, decide
from places.search import by_appearance, by_boosting

MOST_POINTS_SHOWN = 200
SPARE_CANDIDATES = 50  # they move up when others are hidden, so that a short list gives nothing away
PANORAMA_YAWS_DEG = range(0, 360, 60)
NEARBY_PLACES = 6


def has_places() -> bool:
    return View.objects.exists()


def recognize(photo: Photo, *, top: int = 5, near: Vicinity | None = None, method: str = "auto") -> PlaceAnswer:
    """Hidden places compete too: one of them must not be taken for a look-alike that is shown."""
    if photo.projection != EQUIRECTANGULAR:
        return _recognize(photo.image(IMAGE_PX), top, near, method)
    sphere = photo.image(panorama.FACADE_PANORAMA_PX)
    answers = [
        replace(_recognize(panorama.look_at_facade(sphere, yaw), top, near, method), yaw_deg=yaw)
        for yaw in PANORAMA_YAWS_DEG
    ]
    return max(answers, key=lambda answer: (_names_a_shown_place(answer), answer.confidence))


def _names_a_shown_place(answer: PlaceAnswer) -> bool:
    return Place.objects.filter(pk__in=[sighting.place_id for sighting in answer.sightings], searchable=True).exists()


def _recognize(image: np.ndarray, top: int, near: Vicinity | None, method: str) -> PlaceAnswer:
    with database.snapshot():
        if not View.objects.filter(backbone=BACKBONE).exists():
            if has_places():
                raise OutdatedIndexError
            raise GeoPlaceError("The catalogue has no places yet. A curator must add one first.")
        if overlays.shows_no_scene(image):
            return PlaceAnswer()
        nearby = [pk for pk, _ in Place.nearest(near.lat, near.lon, NEARBY_PLACES)] if near else []

        def find(picture: np.ndarray) -> list[Candidate]:
            if method == "boosted":
                candidates = by_boosting.candidates_for(picture)
            else:
                candidates = by_appearance.candidates_for(picture, top, nearby)
            if not candidates:
                raise GeoPlaceError("The places are still being indexed. Try again shortly.")
            return candidates

        verdict = look_closely(image, find, lambda found, tries: decide(found, _favour(found, near), tries))
    leads = [each for each in verdict.ranked if each.confidence >= choice.LEAST_LEAD_CONFIDENCE and not verdict.shown]
    return PlaceAnswer(
        [_sighting(each) for each in verdict.shown],
        [PlaceScore(each.place_id, round(each.score, 4)) for each in verdict.ranked[: top + SPARE_CANDIDATES]],
        choice.stated(verdict.ranked[0].confidence),
        leads=[replace(_sighting(each), points=[]) for each in leads[: choice.KEPT_LEADS]],
    )


def _favour(candidates: list[Candidate], near: Vicinity | None) -> dict[int, float]:
    places = [each.place_id for each in candidates]
    if near is None:
        return dict.fromkeys(places, 1.0)
    sql = """SELECT id, ST_Distance(boundary::geography, ST_Point(%s, %s, 4326)::geography, false)
        FROM places_place WHERE id = ANY(%s)"""
    numbers, distances_m = zip(*database.rows(sql, [near.lon, near.lat, places]), strict=True)
    return dict(zip(numbers, near.favour(distances_m).tolist(), strict=True))


def _sighting(candidate: Candidate) -> Sighting:
    points = candidate.points[:: len(candidate.points) // MOST_POINTS_SHOWN + 1]
    return Sighting(
        candidate.place_id, choice.stated(candidate.confidence), candidate.view_id, points.round(4).tolist()
    )
