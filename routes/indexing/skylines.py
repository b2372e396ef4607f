"""Store the THIs of routes, and give their features visual words."""

import numpy as np
from django.db.models import QuerySet, Sum

from geoplace.foundation.progress import Progress
from geoplace.vision.images import to_png
from geoplace.vision.sift import Features
from routes.localization.thi import bag_of_features as bags
from routes.localization.thi.bag_of_features import BAGGING, WordTree
from routes.localization.thi.height_image import HeightImage
from routes.models import Sequence, Skyline, SkylineVocabulary
from routes.search.skyline_index import RowPositions, Words


def skyline_of(sequence: Sequence, image: HeightImage, positions: RowPositions) -> Skyline:
    features = bags.affine_sift(image.picture())
    return Skyline(
        sequence=sequence,
        rows=len(image),
        picture=to_png(image.picture()),
        positions=positions.pack(),
        features=features.pack(),
        feature_count=len(features),
    )


def assign_words(skylines: QuerySet[Skyline], progress: Progress) -> tuple[SkylineVocabulary | None, dict[int, bytes]]:
    """Words for the THIs that lack them; for all, with a new vocabulary, once the catalogue has doubled."""
    total = skylines.aggregate(total=Sum("feature_count"))["total"]
    if not total:
        return None, {}
    vocabulary = SkylineVocabulary.objects.first()
    ratio = min(BAGGING.sampling_ratio, BAGGING.most_sampled / total)
    if vocabulary is None or ratio * total >= 2 * vocabulary.sampled:
        progress("Fitting the skyline vocabulary", 0)
        sample = np.vstack(
            [
                bags.sample_features(_features(pk).root, ratio)
                for pk in skylines.order_by("pk").values_list("pk", flat=True)
            ]
        )
        vocabulary = SkylineVocabulary(sampled=len(sample), arrays=bags.hierarchical_kmeans(sample).pack())
    else:
        skylines = skylines.filter(words=b"")
    tree, waiting, words = WordTree.unpack(vocabulary.arrays), list(skylines.values_list("pk", flat=True)), {}
    for done, pk in enumerate(waiting):
        progress("Building the skyline index", done / len(waiting))
        features = _features(pk)
        words[pk] = Words(features.points[:, 1], tree.words(features.root)).pack()
    return vocabulary, words


def switch(vocabulary: SkylineVocabulary | None, words: dict[int, bytes]) -> None:
    """Store what `assign_words` found. Call it within the transaction that makes the sequences live."""
    if vocabulary and not vocabulary.pk:
        SkylineVocabulary.objects.all().delete()
        vocabulary.save()
    for pk, packed in words.items():
        Skyline.objects.filter(pk=pk).update(words=packed)


def _features(sequence_id: int) -> Features:
    """None are left of a route that a curator has deleted meanwhile."""
    packed = Skyline.objects.filter(pk=sequence_id).values_list("features", flat=True).first()
    return Features.unpack(packed) if packed else Features.none()
