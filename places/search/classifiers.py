"""Score a photo with stored classifiers, which a worker keeps in memory until they are trained again."""

from datetime import datetime

from django.db.models import Exists, OuterRef

from geoplace.vision.sift import Features
from places.models import Classifier, View
from places.recognition.boosted import boosting

_loaded: dict[int, tuple[datetime, boosting.StrongClassifier]] = {}


def scores(features: Features) -> dict[int, float]:
    rows = Classifier.objects.filter(Exists(View.objects.filter(place=OuterRef("place")))).order_by("pk")
    current = dict(rows.values_list("pk", "trained"))
    for pk in _loaded.keys() - current.keys():
        del _loaded[pk]
    stale = [pk for pk, trained in current.items() if pk not in _loaded or _loaded[pk][0] != trained]
    for pk, trained, arrays in Classifier.objects.filter(pk__in=stale).values_list("pk", "trained", "arrays"):
        _loaded[pk] = trained, boosting.StrongClassifier.unpack(arrays)
    return dict(
        zip(current, boosting.classify([_loaded[pk][1] for pk in current], features.root).tolist(), strict=True)
    )
