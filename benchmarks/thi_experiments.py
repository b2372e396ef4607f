"""The THI paper's experiments on a generated town: retrieval of single windows, with no chaining."""

from argparse import Namespace
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from benchmarks import towns
from benchmarks.common import report, save_plot
from geoplace.foundation import geo
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import open_video
from geoplace.town.footage import Poses, poses_of
from geoplace.town.layout import Town
from geoplace.vision.sift import Features
from routes.localization.facings import facings_of, source_px
from routes.localization.thi import bag_of_features as bags
from routes.localization.thi.bag_of_features import BAGGING, Bagging
from routes.localization.thi.height_image import frame_stride, observe_all

SAME_SPOT_M = 25


@dataclass(frozen=True)
class Setup:
    bagging: Bagging = BAGGING
    corrected: bool = True
    kept_features: float = 1.0
    reverse: bool = False
    opposite_queries: bool = False
    routes: int = towns.ROUTES


EXPERIMENTS = {
    "Features": {"Affine SIFT": Setup(), "plain SIFT": Setup(replace(BAGGING, tilts=0))},
    "Vibration": {"corrected": Setup(), "not corrected": Setup(corrected=False)},
    "Features kept in each THI": {f"{share:.0%}": Setup(kept_features=share) for share in (1, 0.5, 0.2, 0.05)},
    "Sample for the vocabulary": {f"{r:.0%}": Setup(replace(BAGGING, sampling_ratio=r)) for r in (1, 0.2, 0.02)},
    "Vocabulary size": {f"{8**n} words": Setup(replace(BAGGING, most_levels=n)) for n in (4, 3, 2)},
    "Queries both ways": {
        "forward and reverse": Setup(reverse=True, opposite_queries=True),
        "forward only": Setup(opposite_queries=True),
    },
    "Routes": {f"{count} routes": Setup(routes=count) for count in (2, 4, 6, 8, 10)},
}


class Film:
    """One view of one video, traced once and described in whichever ways are asked for."""

    def __init__(self, path: Path, poses: Poses, view_number: int = 0) -> None:
        video, self.poses = open_video(path), poses
        spherical = video.projection == EQUIRECTANGULAR
        self.view = facings_of(spherical)[view_number]
        frames = video.frames_at(video.times_s[:: frame_stride(video.frame_interval_s)], source_px(spherical))
        self.builder = observe_all((frame.time_s, self.view.picture(frame.image)) for frame in frames)
        self.described = cache(self._describe)

    def _describe(self, corrected: bool, tilts: int) -> tuple[int, Features, np.ndarray]:
        """Rows, features, and the true position of each window's middle."""
        image = self.builder.build(correct_vibration=corrected)
        image = image.reversed() if self.view.backwards else image
        middles = np.minimum(bags.window_starts(len(image)) + bags.WINDOW_ROWS // 2, len(image) - 1)
        xy = geo.interpolate(image.moments[middles], self.poses.times_s, self.poses.xy)
        return len(image), bags.affine_sift(image.picture(), replace(BAGGING, tilts=tilts)), xy


def precision_recall(references: list[Film], queries: list[Film], setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """Of each query window's best match, as the least accepted inner product falls."""

    def describe(film: Film) -> tuple[int, Features, np.ndarray]:
        rows, features, xy = film.described(setup.corrected, setup.bagging.tilts)
        return rows, features[bags.sample_features(np.arange(len(features)), setup.kept_features)], xy

    known, asked = [describe(film) for film in references], [describe(film) for film in queries]
    sample = bags.sample_features(np.vstack([features.root for _, features, _ in known]), setup.bagging.sampling_ratio)
    tree = bags.hierarchical_kmeans(sample, setup.bagging)
    known_counts, asked_counts = (
        [
            bags.window_histograms(rows, features.points[:, 1], tree.words(features.root), tree.size)
            for rows, features, _ in films
        ]
        for films in (known, asked)
    )
    products = bags.InvertedIndex(known_counts).inner_products(sparse.vstack(asked_counts, format="csr"))
    distances = cdist(np.vstack([xy for *_, xy in asked]), np.vstack([xy for *_, xy in known]))
    right = distances[np.arange(len(products)), products.argmax(axis=1)] <= SAME_SPOT_M
    hits = np.cumsum(right[np.argsort(-products.max(axis=1))])
    return hits / np.arange(1, len(hits) + 1), hits / len(hits)


def paper(arguments: Namespace) -> None:
    town = Town(arguments.seed, towns.BLOCKS)
    paths = towns.references(town, arguments.work / "spheres", spherical=True)
    poses = [poses_of(town, towns.reference_trip(route, spherical=True)) for route in range(towns.ROUTES)]
    forward, reverse = ([Film(*film, view) for film in zip(paths, poses, strict=True)] for view in (0, 1))
    same, opposite = (
        [
            Film(clip.path, clip.poses)
            for clip in towns.queries(town, arguments.work / name, opposite=name == "opposite")
        ]
        for name in ("same", "opposite")
    )
    figure, axes = plt.subplots(2, 4, figsize=(15, 7), sharex=True, sharey=True)
    for panel, (title, setups) in zip(axes.flat, EXPERIMENTS.items(), strict=False):
        for label, setup in setups.items():
            references = forward[: setup.routes] + reverse * setup.reverse
            precision, recall = precision_recall(
                references, same[: setup.routes] + opposite * setup.opposite_queries, setup
            )
            panel.plot(recall, precision, label=label)
            report(f"{title}, {label}", best_window_right=float(recall[-1]))
        panel.set(title=title, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
        panel.legend(loc="lower left")
    axes.flat[-1].axis("off")
    figure.suptitle("Window retrieval in a generated town")
    save_plot(figure, "thi-experiments")
