"""Turn the evidence for each place into a score, and the scores into a verdict."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from scipy.special import expit

IMAGE_PX = 768
PATCHES = 500
KEYPOINTS = 1500
# A visitor waits for the photo, so it is read more coarsely than a view. SIFT doubles a picture before it looks.
PHOTO_PATCHES = 400
PHOTO_SIFT_PX = 384
PHOTO_KEYPOINTS = 600
WHOLE_PHOTO = shapely.box(0, 0, 1, 1)


@dataclass(frozen=True)
class Ranking:
    retrieved_views: int = 400
    patch_matched_views: int = 16
    patch_matched_per_place: int = 3
    sift_matched_places: int = 4
    boosted_places: int = 32
    nominated_places: int = 2
    patch_weight: float = 0.7
    # Inliers count by the cells of a grid that they fill: a window shared by two buildings gives many, in few cells.
    cells_across: int = 16
    chance_cells: int = 7
    cell_weight: float = 0.3
    second_place_cells: int = 18
    second_place_overlap: float = 0.2
    primed_places: int = 6
    priming_reach_m: float = 1000.0
    priming_scale_m: float = 200.0
    rivals: int = 3
    least_confidence: float = 0.7


@dataclass(frozen=True)
class Calibration:
    """In the units of one method's scores."""

    least_rival_score: float  # a small catalogue has no look-alikes, but the world does
    small_catalogue_doubt: float
    even_odds: float
    odds_scale: float
    priming_bonus: float  # enough to break a tie, and no more
    lead_scale: float
    least_cells: int = 0
    unverified_rival_score: float = 0.0  # a look-alike shares no keypoints, so a match with none must score higher
    rival_weight: float = 0.8


RANKING = Ranking()
APPEARANCE = Calibration(
    least_rival_score=0.8,
    small_catalogue_doubt=0.32,
    even_odds=0.26,
    odds_scale=0.07,
    priming_bonus=0.06,
    lead_scale=0.025,
    unverified_rival_score=0.88,
)
# Weak classifiers ignore where their features lie, so a look-alike can fire many. The matched view must confirm it.
BOOSTED = Calibration(
    least_rival_score=0.04,
    small_catalogue_doubt=0.1,
    even_odds=0.04,
    odds_scale=0.02,
    priming_bonus=0.04,
    lead_scale=0.02,
    least_cells=13,
)


@dataclass
class Candidate:
    place_id: int
    view_id: int = 0
    score: float = 0.0
    whole_similarity: float = 0.0
    patch_score: float = 0.0
    region: shapely.Polygon = WHOLE_PHOTO  # where its patches match
    cells: int = 0
    # x and y in the photo, then in the view, as shares of their sizes
    inliers: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    patch_pairs: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # in the same form

    @property
    def is_verified(self) -> bool:
        return self.cells > RANKING.chance_cells

    @property
    def points(self) -> np.ndarray:
        """The evidence to show. The few keypoints that agree by chance would join the wrong spots."""
        return self.inliers if self.is_verified else self.patch_pairs

    @property
    def appearance_score(self) -> float:
        beyond_chance = math.log(max(self.cells / RANKING.chance_cells, 1))
        return self.whole_similarity + RANKING.patch_weight * self.patch_score + RANKING.cell_weight * beyond_chance


@dataclass(frozen=True)
class Verdict:
    ranked: list[Candidate]
    confidence: float  # in the first
    shown: list[tuple[Candidate, float]]  # the places that the photo is taken to show, with their confidence


def filled_cells(points: np.ndarray, longest_px: int) -> int:
    return len(np.unique(points // (longest_px / RANKING.cells_across), axis=0))


def best_of_each_place(candidates: Iterable[Candidate]) -> list[Candidate]:
    best: dict[int, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        best.setdefault(candidate.place_id, candidate)
    return list(best.values())


def decide(candidates: Sequence[Candidate], places: int, nearby_m: Mapping[int, float], scale: Calibration) -> Verdict:
    """A position reorders places that the picture cannot tell apart. It never makes weak evidence strong."""
    unprimed = {candidate.place_id: candidate.score for candidate in candidates}
    ranked = best_of_each_place(
        replace(
            c,
            score=c.score
            + scale.priming_bonus * math.exp(-nearby_m.get(c.place_id, math.inf) / RANKING.priming_scale_m),
        )
        for c in candidates
    )
    present = [ranked[0]]
    rivals: list[Candidate] = []
    for candidate in ranked[1:]:
        (present if all(_stands_beside(candidate, other) for other in present) else rivals).append(candidate)
    least = max(scale.least_rival_score, 0 if ranked[0].is_verified else scale.unverified_rival_score)
    rival_scores = sorted([unprimed[rival.place_id] for rival in rivals] + [least] * RANKING.rivals)
    # The fewer places there are, the less their scores say about how well a look-alike would do.
    needed = (
        scale.rival_weight * np.mean(rival_scores[-RANKING.rivals :])
        + scale.small_catalogue_doubt / places**0.8
        + scale.even_odds
    )

    def confidence(candidate: Candidate) -> float:
        if candidate.cells < scale.least_cells:
            return 0.0
        lead = candidate.score - rivals[0].score if rivals else math.inf
        return min(
            0.999,
            float(expit((unprimed[candidate.place_id] - needed) / scale.odds_scale) * expit(lead / scale.lead_scale)),
        )

    sure = [(candidate, confidence(candidate)) for candidate in present]
    shown = [pair for pair in sure if min(pair[1], sure[0][1]) >= RANKING.least_confidence]
    return Verdict(ranked, sure[0][1], shown)


def _stands_beside(candidate: Candidate, other: Candidate) -> bool:
    """Whether it is well matched in another part of the photo: a second place, and no rival."""
    if candidate.cells < RANKING.second_place_cells or not len(other.points):
        return False
    low, high = np.quantile(other.points[:, :2], [0.02, 0.98], axis=0)
    inside = ((candidate.inliers[:, :2] >= low) & (candidate.inliers[:, :2] <= high)).all(axis=1)
    return bool(inside.mean() <= RANKING.second_place_overlap)
