"""Turn the evidence for each view into a score, and scores into a confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

IMAGE_PX = 768
PATCHES = 500
KEYPOINTS = 1500


@dataclass(frozen=True)
class Ranking:
    retrieved_views: int = 200
    patch_matched_views: int = 16
    patch_matched_per_place: int = 3
    sift_matched_views: int = 5
    patch_weight: float = 0.5
    inlier_weight: float = 0.15
    chance_inliers: int = 8
    # What other places typically score. A small catalogue has no look-alikes, but the world does.
    least_rival_score: float = 0.72
    rivals: int = 3
    rival_weight: float = 0.5
    even_odds: float = 0.51
    odds_scale: float = 0.025
    least_confidence: float = 0.7


RANKING = Ranking()


def view_score(whole_similarity: float, patch_score: float, inliers: int) -> float:
    beyond_chance = math.log(max(inliers / RANKING.chance_inliers, 1))
    return whole_similarity + RANKING.patch_weight * patch_score + RANKING.inlier_weight * beyond_chance


def confidence(score: float, rival_scores: Sequence[float]) -> float:
    """The chance that a place is right. A score counts for less when other places score nearly as well."""
    rivals = sorted([*rival_scores, *[RANKING.least_rival_score] * RANKING.rivals])[-RANKING.rivals :]
    margin = score - RANKING.rival_weight * sum(rivals) / len(rivals)
    return min(0.999, 1 / (1 + math.exp((RANKING.even_odds - margin) / RANKING.odds_scale)))
