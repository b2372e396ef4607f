"""Turn the evidence for each view into a score, and scores into a confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

IMAGE_PX = 768
PATCHES = 500
KEYPOINTS = 1500


@dataclass(frozen=True)
class Ranking:
    retrieved_views: int = 200
    patch_matched_views: int = 24
    patch_matched_per_place: int = 3
    sift_matched_places: int = 5
    patch_weight: float = 0.5
    # Inliers count by the cells of a grid that they fill: a window shared by two buildings gives many, in few cells.
    cells_across: int = 16
    chance_cells: int = 7
    cell_weight: float = 0.3
    # What other places typically score. A small catalogue has no look-alikes, but the world does.
    least_rival_score: float = 0.72
    rivals: int = 3
    rival_weight: float = 0.8
    small_catalogue_doubt: float = 0.32
    even_odds: float = 0.28
    odds_scale: float = 0.025
    least_confidence: float = 0.7


RANKING = Ranking()


def filled_cells(points: np.ndarray, longest_px: int) -> int:
    return len(np.unique(points // (longest_px / RANKING.cells_across), axis=0))


def view_score(whole_similarity: float, patch_score: float, cells: int) -> float:
    beyond_chance = math.log(max(cells / RANKING.chance_cells, 1))
    return whole_similarity + RANKING.patch_weight * patch_score + RANKING.cell_weight * beyond_chance


def confidence(score: float, rival_scores: Sequence[float], places: int) -> float:
    """The chance that a place is right. A score counts for less when other places score nearly as well."""
    rivals = sorted([*rival_scores, *[RANKING.least_rival_score] * RANKING.rivals])[-RANKING.rivals :]
    # The fewer places there are, the less their scores say about how well a look-alike would do.
    margin = score - RANKING.rival_weight * sum(rivals) / len(rivals) - RANKING.small_catalogue_doubt / places**0.8
    return min(0.999, float(expit((margin - RANKING.even_odds) / RANKING.odds_scale)))
