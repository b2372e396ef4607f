"""Read the stored THIs of routes, and the inverted index over their visual words."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geoplace.foundation.arrays import Packable
from geoplace.vision.sift import Features
from routes.localization.references import References
from routes.localization.thi import bag_of_features as bags
from routes.localization.thi.bag_of_features import InvertedIndex, WordTree
from routes.localization.thi.chaining import CELL_ROWS, ReferenceSkyline
from routes.models import Skyline, SkylineVocabulary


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


def live_index() -> Index | None:
    live = Skyline.objects.filter(sequence__draft=None).exclude(words=b"")
    sequences = tuple(live.order_by("pk").values_list("pk", flat=True))
    return _load(sequences, SkylineVocabulary.objects.values_list("pk", "created").get()) if sequences else None


def reference(sequence_id: int) -> ReferenceSkyline:
    skyline = Skyline.objects.only("positions", "features").get(pk=sequence_id)
    positions = RowPositions.unpack(skyline.positions)
    rows = np.arange(len(positions.along_m))
    places = References(
        np.full(len(rows), sequence_id), rows // CELL_ROWS, positions.along_m, positions.xyz, np.zeros(len(rows), bool)
    )
    return ReferenceSkyline(Features.unpack(skyline.features), places)


@lru_cache(maxsize=1)
def _load(sequences: tuple[int, ...], vocabulary_version: tuple[int, object]) -> Index:
    tree = WordTree.unpack(SkylineVocabulary.objects.get(pk=vocabulary_version[0]).arrays)
    histograms, windows = [], []
    for pk, rows, packed in Skyline.objects.filter(pk__in=sequences).order_by("pk").values_list("pk", "rows", "words"):
        words = Words.unpack(packed)
        histograms.append(bags.window_histograms(rows, words.rows, words.words, tree.size))
        windows += [(pk, int(start)) for start in bags.window_starts(rows)]
    return Index(tree, InvertedIndex(histograms), windows)
