"""The rival accounts of where a video went: the best journeys, then the best elsewhere, each with its evidence."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np
from scipy.ndimage import convolve1d

from routes.localization.alignment import Costs, Journey, Moment, align, runs, supported
from routes.localization.scoring import ELSEWHERE_M, Evidence
from routes.localization.smoothing import smooth_positions

RIVALS = 5
# The evidence for a moment fades by e over this many frames, so that a long video is judged street by street.
MEMORY_FRAMES = 20
OVERRUN_VIEWS = 7  # how long a journey may linger at a route's end
WEAK_SHARE = 0.25  # of a journey's upper quartile of contrast
WEAK_CUT_COST = 0.6  # in contrast, so that a vehicle in the way does not break a journey
CHANCE_REWARD = 0.8  # a small catalogue has no look-alike streets to show it, but the world does
COSTS = Costs()


@dataclass(frozen=True)
class Reading:
    """All that was seen in one pass over a video."""

    moments: list[Moment]
    views: np.ndarray  # of each moment; those that show the same share a number
    cuts: list[int]


@dataclass(frozen=True)
class Hypothesis:
    journey: Journey
    rank: int  # no two of one rank share a moment
    moments: slice
    xyz: np.ndarray
    evidence: dict[str, np.ndarray]  # each has a value for each moment


def hypotheses(reading: Reading) -> list[Hypothesis]:
    shots = np.searchsorted(reading.cuts, np.arange(len(reading.moments)), side="right")
    found = list(_rivals(reading, shots))
    levels = np.full((RIVALS, len(reading.moments)), CHANCE_REWARD)
    for journey, rank, moments in found:
        levels[rank, moments] = np.maximum(_around(journey.rewards, np.ones(len(journey))), CHANCE_REWARD)
    weighed = []
    for journey, rank, moments in found:
        others = np.sort(np.delete(levels[:, moments], rank, axis=0), axis=0)
        evidence = _evidence(journey, reading.views[moments], others)
        # What looks like a cut may be a passing bus, so the evidence runs on across it. The line does not.
        for part in _between_cuts(journey, shots[moments]):
            own, xyz = slice(moments.start + part.start, moments.start + part.stop), smooth_positions(journey[part])
            its = {name: values[part] for name, values in evidence.items()}
            weighed.append(
                Hypothesis(journey[part], rank, own, xyz, its | {"spread_m": _spread_m(reading.moments[own], xyz)})
            )
    return weighed


def _rivals(reading: Reading, shots: np.ndarray) -> Iterator[tuple[Journey, int, slice]]:
    left = list(reading.moments)
    # A few frames could never earn the cost of entering, but may still give a lead.
    times_s, costs = [moment.time_s for moment in left], replace(COSTS, enter=min(COSTS.enter, len(left) - 1))
    for rank in range(RIVALS):
        for journey in align(left, costs):
            start = bisect_left(times_s, journey.times_s[0])
            for number, xyz in enumerate(journey.references.xyz, start):
                left[number] = left[number].only(_distances_m(left[number], xyz) > ELSEWHERE_M)
            views, own_shots = (each[start : start + len(journey)] for each in (reading.views, shots))
            is_early = _overruns(journey[::-1], -views[::-1], Evidence.NEAR_START)[::-1]
            for part in runs(~is_early & ~_overruns(journey, views, Evidence.NEAR_END) & _holds_up(journey, own_shots)):
                yield journey[part], rank, slice(start + part.start, start + part.stop)


def _between_cuts(journey: Journey, shots: np.ndarray) -> Iterator[slice]:
    """Turning a corner changes the view as abruptly as a cut does."""
    xyz, cuts = journey.references.xyz, 1 + np.flatnonzero(np.diff(shots))
    before, after = xyz[cuts - 1] - xyz[np.maximum(cuts - 3, 0)], xyz[np.minimum(cuts + 2, len(xyz) - 1)] - xyz[cuts]
    turns = np.linalg.norm(np.cross(before, after), axis=1) > np.abs((before * after).sum(axis=1))
    return starmap(slice, pairwise([0, *cuts[~turns].tolist(), len(journey)]))


def _holds_up(journey: Journey, shots: np.ndarray) -> np.ndarray:
    """The aligner bridges a shot of another place, or a detour. There the patches match no better than by chance."""
    contrast = journey.evidence[:, Evidence.CONTRAST]
    votes = contrast - WEAK_SHARE * np.quantile(contrast, 0.75)
    return np.concatenate([supported(votes[shots == shot], WEAK_CUT_COST) for shot in np.unique(shots)])


def _overruns(journey: Journey, views: np.ndarray, end: Evidence) -> np.ndarray:
    """Past a route's end the street goes on looking alike, and the aligner can only linger or fall back along it."""
    beyond, references = np.zeros(len(journey), bool), journey.references
    for sequence in np.unique(references.sequence[journey.evidence[:, end] > 0]):
        own = references.sequence == sequence
        ends_xyz = references.xyz[own & (journey.evidence[:, end] > 0)]
        for visit in runs(own & (np.linalg.norm(references.xyz - ends_xyz[0], axis=1) < ELSEWHERE_M)):
            if (at_end := journey.evidence[visit, end] > 0).any():
                arrival = np.where(at_end, journey.rewards[visit], -np.inf).argmax()
                beyond[visit] = views[visit] > views[visit][arrival] + OVERRUN_VIEWS
    return beyond


def _evidence(journey: Journey, views: np.ndarray, others: np.ndarray) -> dict[str, np.ndarray]:
    """`others` has the rewards of the other ranks at these moments, the highest last."""
    # Standing at one spot is one piece of evidence, however long it lasts; so is one view that fits several spots.
    weights = 1 / np.maximum(_repeats(views), _repeats(journey.references.xyz))
    likeness, contrast = journey.evidence[:, [Evidence.LIKENESS, Evidence.CONTRAST]].T
    return {
        "likeness": _around(likeness, weights),
        "raw_likeness": _around(journey.evidence[:, Evidence.RAW_LIKENESS], weights),
        "contrast": _around(contrast, weights),
        "scenery": np.log(_faded_sum(weights)),
        "rival": _around(others[-1], weights),
        "next_rival": _around(others[-2], weights),
    }


def _spread_m(moments: Sequence[Moment], xyz: np.ndarray) -> np.ndarray:
    """How far from each position the good candidates on its street lie."""
    variances = []
    for moment, position in zip(moments, xyz, strict=True):
        distances_m = np.minimum(_distances_m(moment, position), ELSEWHERE_M)
        weights = np.exp(moment.rewards - moment.rewards.max()) * (distances_m < ELSEWHERE_M) + 1e-9
        variances.append(np.average(distances_m**2, weights=weights))
    return np.sqrt(variances)


def _distances_m(moment: Moment, xyz: np.ndarray) -> np.ndarray:
    return np.linalg.norm(moment.candidates.xyz - xyz, axis=1)


def _repeats(values: np.ndarray) -> np.ndarray:
    _, group, counts = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    return counts[group.ravel()]


def _faded_sum(values: np.ndarray) -> np.ndarray:
    fading = np.exp(-np.abs(np.arange(-5 * MEMORY_FRAMES, 5 * MEMORY_FRAMES + 1)) / MEMORY_FRAMES)
    return convolve1d(values.astype(float), fading, mode="constant")


def _around(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _faded_sum(values * weights) / _faded_sum(weights)
