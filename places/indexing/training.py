"""The job that boosts a place's classifier. Its cost does not grow with the catalogue."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

import numpy as np
from django.utils import timezone

from geoplace.core import database
from geoplace.core.database import Lock, locked
from geoplace.foundation.progress import Progress
from places.models import Classifier, Place, Trails
from places.recognition.boosted import boosting
from places.recognition.boosted.condensing import Snapshots
from places.recognition.boosted.trails import Gaussians

MOST_POSITIVES = 12
SIMILAR_RECORDINGS = 48
NEAREST_PLACES = 6
MOST_NEGATIVES = 60
MOST_REFRESHED = 6
# A classifier that scores another place's snapshot this high has something to learn from it.
CONFUSED_SCORE = 0.3


def train_place(place_id: int, progress: Progress) -> None:
    """The old classifier answers until the new one replaces it."""
    with locked(Lock.PLACE, place_id):
        place = Place.objects.filter(pk=place_id).first()
        own = list(Trails.objects.filter(place=place_id).order_by("pk").values_list("pk", flat=True))
        if place is None or not own:
            return
        progress(f"Training the classifier of {place.name}", 0)
        positives = Trails.objects.filter(pk__in=own[:: len(own) // MOST_POSITIVES + 1]).order_by("pk")
        challengers = Classifier.objects.filter(place=place).values_list("challengers", flat=True).first() or []
        chosen = list(islice(dict.fromkeys(chain(challengers[::-1], _rivals(place))), MOST_NEGATIVES))
        negatives = Trails.objects.filter(pk__in=chosen).order_by("pk").values_list("gaussians", flat=True)
        trained = boosting.train(
            [Gaussians.unpack(trails.gaussians) for trails in positives],
            [snapshot for trails in positives for snapshot in Snapshots.unpack(trails.snapshots).each()],
            [Gaussians.unpack(packed) for packed in negatives],
        )
        with database.catalogue_transaction():
            if Trails.objects.filter(place=place_id).exists():
                Classifier.objects.update_or_create(
                    place=place,
                    defaults={"arrays": trained.pack(), "negatives": len(negatives), "trained": timezone.now()},
                )


def affected_by(place: Place, recordings: Sequence[int]) -> list[int]:
    """The other places whose classifiers mistake these new recordings for their own, or have seen few negatives."""
    rival_places = Trails.objects.filter(pk__in=_rivals(place)).values("place")
    others = list(Classifier.objects.filter(place__in=rival_places).order_by("pk"))
    if not others:
        return []
    loaded = [boosting.StrongClassifier.unpack(other.arrays) for other in others]
    worst, culprit = np.zeros(len(others)), np.zeros(len(others), int)
    for pk, packed in Trails.objects.filter(pk__in=recordings[:MOST_POSITIVES]).values_list("pk", "snapshots"):
        for snapshot in Snapshots.unpack(packed).each()[:2]:
            scores = boosting.classify(loaded, snapshot.mean)
            worst, culprit = np.maximum(worst, scores), np.where(scores >= worst, pk, culprit)
    available = Trails.objects.all()[:MOST_NEGATIVES].count()
    need = worst / CONFUSED_SCORE + np.array([2 * other.negatives < available for other in others])
    affected = [number for number in np.argsort(-need)[:MOST_REFRESHED] if need[number] >= 1]
    for number in affected:
        challengers = [*others[number].challengers, int(culprit[number])][-MOST_NEGATIVES // 3 :]
        Classifier.objects.filter(pk=others[number].pk).update(challengers=challengers)
    return [others[number].pk for number in affected]


def _rivals(place: Place) -> list[int]:
    """Recordings of the most similar and the nearest places, in turn."""
    own = [
        database.vector_from_binary(row[0])
        for row in database.rows("SELECT halfvec_send(vector) FROM places_tracks WHERE place_id = %s", [place.pk])
    ]
    if not own:
        return []
    found = database.nearest(
        "places_tracks", "recording_id", f"place_id <> {place.pk:d}", np.mean(own, axis=0)[None], SIMILAR_RECORDINGS
    )
    neighbours = [pk for pk, _ in Place.nearest(place.centre.y, place.centre.x, NEAREST_PLACES + 1) if pk != place.pk]
    near = Trails.objects.filter(place__in=neighbours).order_by("pk").values_list("pk", flat=True)[: 3 * NEAREST_PLACES]
    return _in_turn([row[-1] for row in found], near)


def _in_turn(*lists: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(item for items in zip_longest(*lists) for item in items if item is not None))
