"""How well each frame of a stretch of video fits each candidate reference frame."""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np

from geoplace.foundation.parallel import parallel_map
from geoplace.vision.patches import PatchMatches, match_patches, score, static_patches
from routes.localization.alignment import Moment
from routes.localization.references import ANOTHER_SPOT_M, ELSEWHERE_M, References
from routes.localization.shares import CHANCE_SHARE, shares
from routes.localization.shortlists import along_leaders, sequence_support, shortlist

TRIP_FRAMES = 30  # to either side
OWN_FRAMES = 2  # to either side: these show the same things, so they say nothing of the trip
DOUBT = 3  # made-up observations, which keep a mean of few from counting in full
# A reward is these times the likeness, and the share beyond chance.
LIKENESS_REWARD, SHARE_REWARD = 0.4, 5.0

DetailLoader = Callable[[References], list[np.ndarray]]


class Evidence(IntEnum):
    """The columns of a moment's evidence."""

    LIKENESS = 0  # of the pooled vectors, in deviations, once what whole trips share is taken off
    SHARE = 1  # how much of the patches' support is this spot's alone
    SCORE = 2  # the plain patch score
    MIRRORED = 3  # the same, had the frame been mirrored
    TURN_DEG = 4  # of the view, from the middle of a 360° query
    RAW_LIKENESS = 5  # to a reference and its two neighbours, with nothing taken off
    NEAR_START = 6  # 1 for the first few frames of a sequence
    NEAR_END = 7
    UNRIVALLED_SHARE = 8  # the share, were the best other street not in the catalogue


def remove_trip(similarity: np.ndarray, views: np.ndarray, references: References) -> np.ndarray:
    """Take off what a whole trip shares (weather, camera, kind of street), then z-score each query frame."""
    similarity = similarity - _trip_mean(similarity, views)
    similarity -= _trip_mean(similarity.T, _keys(references)).T
    return _z_scores(similarity)


def score_moments(
    times_s: Sequence[float],
    details: Sequence[np.ndarray],
    views: np.ndarray,
    similarity: np.ndarray,
    references: References,
    load_details: DetailLoader,
    favoured: np.ndarray,
) -> list[Moment]:
    """Frames with one number in `views` show the same. The best of the `favoured` references always get a turn."""
    likeness = remove_trip(similarity, views, references)
    rows = zip(sequence_support(likeness), similarity, strict=True)
    compared = _compared(details, [shortlist(*each, references, favoured) for each in rows], references, load_details)
    keys = _keys(references)
    before, after = (
        np.where(np.roll(keys, -step) == keys + step, np.roll(similarity, -step, 1), similarity) for step in (-1, 1)
    )
    raw = _z_scores(before + 2 * similarity + after)
    at_ends = np.column_stack([~np.isin(keys + step, keys) for step in (-1 - OWN_FRAMES, 1 + OWN_FRAMES)])
    # One picture seldom tells the spots of a street apart, and need only tell the street.
    apart_m = ANOTHER_SPOT_M if len(times_s) > 1 else ELSEWHERE_M

    def moment(row: int) -> Moment:
        chosen, matches = compared[row]
        evidence = np.zeros((len(chosen), len(Evidence)), np.float32)
        evidence[:, Evidence.LIKENESS], evidence[:, Evidence.RAW_LIKENESS] = likeness[row, chosen], raw[row, chosen]
        evidence[:, [Evidence.SHARE, Evidence.UNRIVALLED_SHARE]] = shares(matches, references[chosen], apart_m)
        evidence[:, Evidence.SCORE], evidence[:, Evidence.MIRRORED] = matches.scores, score(matches.mirrored)
        evidence[:, [Evidence.NEAR_START, Evidence.NEAR_END]] = at_ends[chosen]
        rewards = LIKENESS_REWARD * likeness[row, chosen] + SHARE_REWARD * (evidence[:, Evidence.SHARE] - CHANCE_SHARE)
        return Moment(times_s[row], references[chosen], rewards.astype(np.float32), evidence)

    return list(parallel_map(moment, range(len(times_s))))


def _compared(
    details: Sequence[np.ndarray], shortlists: list[np.ndarray], references: References, load_details: DetailLoader
) -> list[tuple[np.ndarray, PatchMatches]]:
    """For each frame, its shortlist with the frames along the best of it, and their matches."""
    static, loaded = static_patches(details), dict[int, np.ndarray]()

    def match_all(lists: list[np.ndarray]) -> list[PatchMatches]:
        needed = np.setdiff1d(np.concatenate(lists), list(loaded))
        loaded.update(zip(needed.tolist(), load_details(references[needed]), strict=True))
        pairs = ((detail, [loaded[column] for column in own]) for detail, own in zip(details, lists, strict=True))
        return list(parallel_map(lambda pair: match_patches(*pair, static), pairs))

    first = list(zip(shortlists, match_all(shortlists), strict=True))
    further = [along_leaders(chosen[np.argsort(-matches.scores)], references) for chosen, matches in first]
    return [
        (np.concatenate([chosen, more]), matches.joined(their_matches))
        for (chosen, matches), more, their_matches in zip(first, further, match_all(further), strict=True)
    ]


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
