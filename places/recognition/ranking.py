"""Weigh the evidence for each place, and turn it into a verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from geoplace.foundation import choice

IMAGE_PX = 768
PATCHES = 500
KEYPOINTS = 1500
# A visitor waits for the photo, so it is read more coarsely than a view. SIFT doubles a picture before it looks.
PHOTO_PATCHES = 400
PHOTO_SIFT_PX = 384
PHOTO_KEYPOINTS = 600
WHOLE_PHOTO = shapely.box(0, 0, 1, 1)
# Inliers count by the cells of a grid that they fill: a window shared by two buildings gives many, in few cells.
CELLS_ACROSS = 16
CHANCE_CELLS = 6
SECOND_PLACE_CELLS = 18
SECOND_PLACE_OVERLAP = 0.2


@dataclass
class Candidate:
    """A place, with the view that matches best."""

    place_id: int
    view_id: int = 0
    score: float = 0.0  # as it is listed
    log_odds: float = -math.inf  # against "none of them"
    evidence: dict[str, float] = field(default_factory=dict)
    region: shapely.Polygon = WHOLE_PHOTO  # where its patches match
    cells: int = 0
    # x and y in the photo, then in the view, as shares of their sizes
    inliers: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    patch_pairs: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # in the same form
    printed: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # points of the photo on a shared stamp
    confidence: float = 0.0

    @property
    def points(self) -> np.ndarray:
        """The evidence to show. The few keypoints that agree by chance would join the wrong spots."""
        return self.inliers if self.cells > CHANCE_CELLS else self.patch_pairs


@dataclass(frozen=True)
class Verdict:
    ranked: list[Candidate]
    shown: list[Candidate]  # the places that the photo is taken to show


def filled_cells(points: np.ndarray, longest_px: int) -> int:
    return len(np.unique(points // (longest_px / CELLS_ACROSS), axis=0))


def decide(candidates: Sequence[Candidate], favour: Mapping[int, float], tries: int = 1) -> Verdict:
    """`favour` has an entry for each candidate's place."""

    def weighed(rivals: Sequence[Candidate]) -> list[Candidate]:
        log_odds, favours = np.array([(each.log_odds, favour[each.place_id]) for each in rivals]).T
        sureness = choice.probabilities(log_odds, favours, tries).tolist()
        return [replace(each, confidence=confidence) for each, confidence in zip(rivals, sureness, strict=True)]

    first, *others = sorted(weighed(candidates), key=lambda each: (-each.confidence, -each.score))
    present, rivals = [first], list[Candidate]()
    for candidate in others:
        (present if all(_stands_beside(candidate, other) for other in present) else rivals).append(candidate)
    first, *rivals = weighed([first, *rivals])
    present = [first, *(weighed([each, *rivals])[0] for each in present[1:])]
    shown = [
        each for each in present if min(each.confidence, first.confidence) >= choice.ODDS["place"].least_confidence
    ]
    return Verdict([*present, *rivals], shown)


def _stands_beside(candidate: Candidate, other: Candidate) -> bool:
    """Whether it is well matched in another part of the photo: a second place, and no rival."""
    if candidate.cells < SECOND_PLACE_CELLS or not len(other.points):
        return False
    low, high = np.quantile(other.points[:, :2], [0.02, 0.98], axis=0)
    inside = ((candidate.inliers[:, :2] >= low) & (candidate.inliers[:, :2] <= high)).all(axis=1)
    return bool(inside.mean() <= SECOND_PLACE_OVERLAP)
