"""Which reference frames are worth comparing patch by patch with a frame of the query."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from routes.localization.references import ANOTHER_SPOT_M, ELSEWHERE_M, References

SHORTLISTED = 24
SHORTLISTED_BESIDES = 6  # of each further kind
DECAY = 0.85  # of a run's support, with each frame of the query
STEP_FRAMES = 3
# Up and down the street, and clear of the spot itself.
ALONG_M = ANOTHER_SPOT_M * np.array([[-3], [-1.5], [1.5], [3]])


def sequence_support(scores: np.ndarray) -> np.ndarray:
    """Each score plus those of the best run that leads to it and away from it."""
    support = scores.copy()
    for direction in (1, -1):
        carried = np.zeros(scores.shape[1])
        for row in range(len(scores))[::direction]:
            support[row] += carried
            carried = DECAY * np.maximum(maximum_filter1d(carried + scores[row], 2 * STEP_FRAMES + 1), 0)
    return support


def shortlist(support: np.ndarray, similarity: np.ndarray, references: References, favoured: np.ndarray) -> np.ndarray:
    ranked, alone = np.argsort(-support), np.argsort(-similarity)
    far = np.linalg.norm(references.xyz - references.xyz[ranked[0]], axis=1) > ELSEWHERE_M
    besides = (each[:SHORTLISTED_BESIDES] for each in (alone, alone[far[alone]], ranked[favoured[ranked]]))
    return np.unique(np.concatenate([ranked[:SHORTLISTED], *besides]))


def along_leaders(ranked: np.ndarray, references: References) -> np.ndarray:
    """Further frames of the two best routes. They show what a trip's camera and weather score by themselves."""
    found = []
    for leader in ranked[np.sort(np.unique(references.sequence[ranked], return_index=True)[1])[:2]]:
        same = np.flatnonzero(references.sequence == references.sequence[leader])
        found.append(same[np.abs(references.along_m[same] - references.along_m[leader] - ALONG_M).argmin(axis=1)])
    return np.setdiff1d(found, ranked)
