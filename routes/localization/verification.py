"""Decide which parts of a journey are real. The aligner finds the best path; that may still be a poor one."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from routes.localization.alignment import Journey, supported_parts
from routes.localization.scoring import BACKGROUND, PATCH_SCORE, RIVAL
from routes.localization.smoothing import progress_m


@dataclass(frozen=True)
class Verification:
    # A frame speaks against its journey when its score, or its lead over other streets, is well below its fellows'.
    least_share_of_score: float = 0.5
    least_share_of_lead: float = 0.58
    convincing_reward: float = 2.4  # a frame that retrieval singles out needs no patches
    vote_unit: float = 0.1
    longest_retreat_m: float = 20.0
    cut_cost: float = 2.5
    # Each pair is a value at which a journey is as likely wrong as right, and the change that multiplies the odds by e.
    mean_contrast: tuple[float, float] = (1.32, 0.04)
    best_lead: tuple[float, float] = (1.2, 0.1)
    best_score: tuple[float, float] = (0.56, 0.05)
    doubt_frames: int = 2  # of no contrast, added to every journey so that a short one must be clearer
    least_confidence: float = 0.75


VERIFICATION = Verification()


def verify(journey: Journey) -> list[tuple[Journey, float]]:
    """The journey's believable parts, each with its confidence."""
    parts = supported_parts(journey, _votes(journey), VERIFICATION.cut_cost)
    return [(part, sureness) for part in parts if (sureness := confidence(part)) >= VERIFICATION.least_confidence]


def confidence(journey: Journey) -> float:
    score, background, rival = journey.evidence[:, [PATCH_SCORE, BACKGROUND, RIVAL]].T
    # Standing at one spot is one piece of evidence, however long it lasts.
    spots = len(np.unique(journey.references.xyz, axis=0))
    contrast = np.where(score > 0, score / background, 1).mean()
    mean_contrast = (spots * contrast + VERIFICATION.doubt_frames) / (spots + VERIFICATION.doubt_frames)
    log_odds = (
        _log_odds(mean_contrast, VERIFICATION.mean_contrast)
        + min(_log_odds(_best(score / np.maximum(rival, background)), VERIFICATION.best_lead), 3)
        # A low score condemns; a high one may only mean a town where all streets look alike.
        + min(_log_odds(_best(score), VERIFICATION.best_score), 1)
    )
    return min(float(expit(log_odds)), 0.999)


def _votes(journey: Journey) -> np.ndarray:
    score, background, rival = journey.evidence[:, [PATCH_SCORE, BACKGROUND, RIVAL]].T
    rival = np.maximum(rival, background)
    # The best stretch sets the standard, so that a long unknown one cannot lower it.
    usual_score, usual_lead = np.minimum(
        median_filter([score, score / rival], (1, 5), mode="mirror").max(axis=1), (1.1, 1.85)
    )
    needed = np.maximum(
        VERIFICATION.least_share_of_score * usual_score, VERIFICATION.least_share_of_lead * usual_lead * rival
    )
    by_patches = (np.maximum(score, background) - needed) / VERIFICATION.vote_unit
    votes = np.minimum(np.maximum(by_patches, journey.rewards - VERIFICATION.convincing_reward), 3)
    # Past a route's end the street goes on looking alike, and the aligner can only fall back along the route.
    # Before its start the same holds in reverse. Of the two readings, the one that doubts weaker frames is believed.
    along_m = progress_m(journey.references)
    behind_m = np.maximum.accumulate(along_m) - along_m, along_m - np.minimum.accumulate(along_m[::-1])[::-1]
    doubted = min(
        (metres > VERIFICATION.longest_retreat_m for metres in behind_m), key=lambda frames: votes[frames].sum()
    )
    return np.where(doubted, np.minimum(votes, -1), votes)


def _best(values: np.ndarray, count: int = 3) -> float:
    return float(np.sort(values)[-count:].sum() / count)


def _log_odds(value: float, scale: tuple[float, float]) -> float:
    return (value - scale[0]) / scale[1]
