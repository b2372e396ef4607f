"""How much of a frame's match with one spot is that spot's alone. The catalogue itself shows what chance is."""

import numpy as np
from scipy.spatial.distance import cdist

from geoplace.vision.patches import PatchMatches
from routes.localization.references import ANOTHER_SPOT_M, ELSEWHERE_M, References

CHANCE_SHARE = 1 / 3


def shares(matches: PatchMatches, candidates: References, apart_m: float) -> np.ndarray:
    """For each candidate: its share, and its share if the best other street were not in the catalogue.

    A patch's support is divided with the most that the patch finds over `apart_m` away, or mirrored. The share does
    not grow with the support, so it means the same in snow, at night, and through a tilted or narrow lens.
    """
    support, mirrored = (each.reshape(len(candidates), -1) for each in (matches.support, matches.mirrored))
    distances_m = cdist(candidates.xyz, candidates.xyz)
    is_far, is_apart = distances_m > ELSEWHERE_M, distances_m > apart_m
    is_rival = is_far & ~is_far[(is_far * matches.scores).argmax(axis=1)]
    rival, others = ((each[..., None] * support).max(axis=1) for each in (is_rival, is_apart & ~is_rival))
    chance = np.maximum([np.maximum(others, rival), others], mirrored)
    # The best of few falls short of what the world's look-alikes would score.
    chance *= 1 + 1 / (1 + is_apart.sum(axis=1, keepdims=True))
    own = support * ~_all_along_a_route(support, candidates)
    return ((own**2 / (own + chance + 1e-9)).sum(axis=-1) / (own.sum(axis=-1) + 1e-9)).T


def _all_along_a_route(support: np.ndarray, candidates: References) -> np.ndarray:
    """The patches that every frame of some route matches well: a bonnet, a stamp, the road or the sky."""
    least = np.zeros_like(support[0])
    for own in candidates.sequence == np.unique(candidates.sequence)[:, None]:
        if np.ptp(candidates.along_m[own]) > ANOTHER_SPOT_M:
            least = np.maximum(least, support[own].min(axis=0))
    return 2 * least > support.max(axis=0)
