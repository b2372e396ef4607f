"""The stored THIs of routes, their visual words, and the inverted index over them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db.models import QuerySet, Sum

from geoplace.arrays import Packable
from geoplace.progress import Progress
from geoplace.vision.images import to_png
from geoplace.vision.sift import Features
from routes.localization.references import References
from routes.localization.thi import bag_of_features as bags
from routes.localization.thi.bag_of_features import BAGGING, InvertedIndex, WordTree
from routes.localization.thi.chaining import CELL_ROWS, Reference
from routes.localization.thi.height_image import HeightImage
from routes.models import Sequence, Skyline, SkylineVocabulary


@dataclass(frozen=True)
class RowPositions(Packable):
    xyz: np.ndarray
    along_m: np.ndarray


@dataclass(frozen=True)
class Words(Packable):
    rows: np.ndarray
    words: np.ndarray


@dataclass(frozen=True)
class Index:
    tree: WordTree
    inverted: InvertedIndex
    windows: list[tuple[int, int]]  # the sequence and the first row of each

    def retrieve(self, rows: int, features: Features, count: int) -> list[list[tuple[int, int]]]:
        """For each window of a query's THI, the reference windows with the highest inner products."""
        counts = bags.window_histograms(rows, features.points[:, 1], self.tree.words(features.root), self.tree.size)
        return [
            [self.windows[window] for window in np.argsort(-self.inverted.inner_products(counts[[row]])[0])[:count]]
            for row in range(counts.shape[0])
        ]


def save_skyline(sequence: Sequence, image: HeightImage, positions: RowPositions) -> None:
    features = bags.affine_sift(image.picture())
    Skyline.objects.create(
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


def live_index() -> Index | None:
    live = Skyline.objects.filter(sequence__state=Sequence.State.LIVE).exclude(words=b"")
    sequences = tuple(live.order_by("pk").values_list("pk", flat=True))
    return _load(sequences, SkylineVocabulary.objects.values_list("pk", "created").get()) if sequences else None


def reference(sequence_id: int) -> Reference:
    skyline = Skyline.objects.only("positions", "features").get(pk=sequence_id)
    positions = RowPositions.unpack(skyline.positions)
    rows = np.arange(len(positions.along_m))
    places = References(
        np.full(len(rows), sequence_id), rows // CELL_ROWS, positions.along_m, positions.xyz, np.zeros(len(rows), bool)
    )
    return Reference(Features.unpack(skyline.features), places)


def _features(sequence_id: int) -> Features:
    """None are left of a route that a curator has deleted meanwhile."""
    packed = Skyline.objects.filter(pk=sequence_id).values_list("features", flat=True).first()
    return Features.unpack(packed) if packed else Features.none()


@lru_cache(maxsize=1)
def _load(sequences: tuple[int, ...], vocabulary_version: tuple[int, object]) -> Index:
    tree = WordTree.unpack(SkylineVocabulary.objects.get(pk=vocabulary_version[0]).arrays)
    histograms, windows = [], []
    for pk, rows, packed in Skyline.objects.filter(pk__in=sequences).order_by("pk").values_list("pk", "rows", "words"):
        words = Words.unpack(packed)
        histograms.append(bags.window_histograms(rows, words.rows, words.words, tree.size))
        windows += [(pk, int(start)) for start in bags.window_starts(rows)]
    return Index(tree, InvertedIndex(histograms), windows)
