"""How well each frame of a stretch of video fits each candidate reference frame."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np
from scipy.spatial.distance import cdist

from geoplace.foundation.parallel import parallel_map
from geoplace.vision.patches import PatchMatches, match_patches, score, static_patches
from routes.localization.alignment import Moment
from routes.localization.references import References

ELSEWHERE_M = 100.0  # positions further apart than this are rivals
TRIP_FRAMES = 30  # to either side
OWN_FRAMES = 2  # to either side: these show the same things, so they say nothing of the trip
DOUBT = 3  # made-up observations, which keep a mean of few from counting in full
SHORTLISTED = 24
SHORTLISTED_BESIDES = 6  # of each further kind
COMMON_SUPPORT = 0.01  # a patch with this much support elsewhere counts half
MOST_BELOW_MIRRORED = 0.25
LEAST_SCORE = 0.005
# A reward is these times the likeness and the contrast.
LIKENESS_REWARD, CONTRAST_REWARD = 0.4, 2.0


class Evidence(IntEnum):
    """The columns of a moment's evidence."""

    LIKENESS = 0  # of the pooled vectors, in deviations, once what whole trips share is taken off
    CONTRAST = 1  # the logarithm of the patch score over that of chance
    SCORE = 2  # the plain patch score
    MIRRORED = 3  # the same, had the frame been mirrored
    TURN_DEG = 4  # of the view, from the middle of a 360° query
    RAW_LIKENESS = 5  # to a reference and its two neighbours, with nothing taken off
    NEAR_START = 6  # 1 for the first few frames of a sequence
    NEAR_END = 7


def remove_trip(similarity: np.ndarray, views: np.ndarray, references: References) -> np.ndarray:
    """Take off what a whole trip shares (weather, camera, kind of street), then z-score each query frame."""
    similarity = similarity - _trip_mean(similarity, views)
    similarity -= _trip_mean(similarity.T, _keys(references)).T
    return _z_scores(similarity)


def sequence_support(scores: np.ndarray, references: References, decay: float = 0.85) -> np.ndarray:
    """Each score plus those of the best steady run that leads to it and away from it. Only a guide to shortlists."""
    columns = np.arange(scores.shape[1])
    support = scores.copy()
    for direction in (1, -1):
        steps = np.arange(-3, 7)[:, None]
        origins = np.clip(columns - direction * steps, 0, len(columns) - 1)
        allowed = (references.sequence[origins] == references.sequence) & ((steps >= 0) | references.two_way)
        cost = np.where(allowed, np.where(steps == 0, 1.0, 0.3 * np.abs(steps - 1)), np.inf)
        carried = np.zeros(len(columns))
        for row in range(len(scores))[::direction]:
            support[row] += carried
            carried = decay * np.maximum(((carried + scores[row])[origins] - cost).max(axis=0), 0)
    return support


def score_moments(
    times_s: Sequence[float],
    details: Sequence[np.ndarray],
    views: np.ndarray,
    similarity: np.ndarray,
    references: References,
    load_details: Callable[[References], list[np.ndarray]],
    favoured: np.ndarray,
) -> list[Moment]:
    """Frames with one number in `views` show the same. The best of the `favoured` references always get a turn."""
    likeness = remove_trip(similarity, views, references)
    support = sequence_support(likeness, references)
    shortlists = [_shortlist(*rows, references, favoured) for rows in zip(support, similarity, strict=True)]
    needed = np.unique(np.concatenate(shortlists))
    loaded = dict(zip(needed.tolist(), load_details(references[needed]), strict=True))
    static, keys = static_patches(details), _keys(references)
    before, after = (
        np.where(np.roll(keys, -step) == keys + step, np.roll(similarity, -step, 1), similarity) for step in (-1, 1)
    )
    raw = _z_scores(before + 2 * similarity + after)
    at_ends = np.column_stack([~np.isin(keys + step, keys) for step in (-1 - OWN_FRAMES, 1 + OWN_FRAMES)])

    def moment(row: int) -> Moment:
        chosen = shortlists[row]
        matches = match_patches(details[row], [loaded[column] for column in chosen], static)
        evidence = np.zeros((len(chosen), len(Evidence)), np.float32)
        evidence[:, Evidence.LIKENESS] = likeness[row, chosen]
        evidence[:, Evidence.CONTRAST] = contrasts(matches, references.xyz[chosen])
        evidence[:, Evidence.SCORE], evidence[:, Evidence.MIRRORED] = matches.scores, score(matches.mirrored)
        evidence[:, Evidence.RAW_LIKENESS] = raw[row, chosen]
        evidence[:, [Evidence.NEAR_START, Evidence.NEAR_END]] = at_ends[chosen]
        rewards = evidence[:, [Evidence.LIKENESS, Evidence.CONTRAST]] @ (LIKENESS_REWARD, CONTRAST_REWARD)
        return Moment(times_s[row], references[chosen], rewards.astype(np.float32), evidence)

    return list(parallel_map(moment, range(len(times_s))))


def contrasts(matches: PatchMatches, xyz: np.ndarray) -> np.ndarray:
    """Chance is what candidates elsewhere score, and what the same candidate scores when mirrored.

    The second needs no catalogue, so it also stands in for the first where there is no elsewhere.
    """
    far = cdist(xyz, xyz) > ELSEWHERE_M
    summed = np.tensordot(far.astype(np.float32), matches.support, 1) + DOUBT * matches.mirrored.mean(axis=0)
    # A patch that matches on other streets too (road, sky, a bonnet, a bus's livery) is evidence for none.
    rarity = COMMON_SUPPORT / (COMMON_SUPPORT + summed / (far.sum(axis=1, dtype=np.float32) + DOUBT)[:, None, None])
    own, mirrored = (np.log(score(each * rarity) + LEAST_SCORE) for each in (matches.support, matches.mirrored))
    ranked = np.sort(np.where(far, own, np.inf), axis=1)
    elsewhere = np.where(far.any(axis=1), ranked[np.arange(len(own)), far.sum(axis=1) // 2], mirrored)
    # Frames that look like nothing at all must not make a mere look-alike stand out.
    return own - (np.maximum(elsewhere, mirrored - MOST_BELOW_MIRRORED) + mirrored) / 2


def _shortlist(support: np.ndarray, similarity: np.ndarray, references: References, favoured: np.ndarray) -> np.ndarray:
    ranked, alone = np.argsort(-support), np.argsort(-similarity)
    far = np.linalg.norm(references.xyz - references.xyz[ranked[0]], axis=1) > ELSEWHERE_M
    besides = (each[:SHORTLISTED_BESIDES] for each in (alone, alone[far[alone]], ranked[favoured[ranked]]))
    return np.unique(np.concatenate([ranked[:SHORTLISTED], *besides]))


def _keys(references: References) -> np.ndarray:
    """Consecutive along a sequence, and far apart between sequences."""
    return references.sequence.astype(np.int64) * 2**32 + references.number


def _z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 1e-9)


def _trip_mean(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows whose sorted keys lie within a trip's reach of its own, but not next to it."""
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    reaches = np.array([[TRIP_FRAMES], [OWN_FRAMES]])
    start, stop = np.searchsorted(keys, keys - reaches), np.searchsorted(keys, keys + reaches, side="right")
    return np.subtract(*(sums[stop] - sums[start])) / (np.subtract(*(stop - start)) + DOUBT)[:, None]
