"""The rival accounts of where a video went: the best journeys, then the best elsewhere, each with its evidence."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np
from scipy.ndimage import convolve1d

from geoplace.foundation.choice import MOST_LEADS
from routes.localization.alignment import Costs, Journey, Moment, align, runs, supported
from routes.localization.references import ELSEWHERE_M
from routes.localization.scoring import Evidence
from routes.localization.smoothing import smooth_positions

RIVALS = MOST_LEADS
# The evidence for a moment fades by e over this many frames, so that a long video is judged street by street.
MEMORY_FRAMES = 20
OVERRUN_VIEWS = 5  # how long a journey may linger at a route's end
WEAK_REWARD = 0.3  # of a journey's mean reward
COSTS = Costs()
AVERAGED = (Evidence.LIKENESS, Evidence.RAW_LIKENESS, Evidence.SHARE, Evidence.UNRIVALLED_SHARE)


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
    weighed = []
    for journey, rank, moments in _rivals(reading, shots):
        # Standing at one spot is one piece of evidence, however long it lasts; so is one view that fits several spots.
        weights = 1 / np.maximum(_repeats(reading.views[moments]), _repeats(journey.references.xyz))
        scenery, whole = np.log(_faded_sum(weights)), _means(journey, weights)
        for part in _between_cuts(journey, shots[moments]):
            own, xyz = slice(moments.start + part.start, moments.start + part.stop), smooth_positions(journey[part])
            # What looks like a cut may be a passing bus, so the scenery runs on across it. But it may also be a shot
            # of another place, which must not borrow the matches of its neighbours.
            means = np.minimum(whole[:, part], _means(journey[part], weights[part]))
            evidence = {each.name.lower(): values for each, values in zip(AVERAGED, means, strict=True)}
            evidence |= {"scenery": scenery[part], "spread_m": _spread_m(reading.moments[own], xyz)}
            weighed.append(Hypothesis(journey[part], rank, own, xyz, evidence))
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
    """The aligner bridges a shot of another place, or a detour. There the frames match little better than by chance."""
    votes = journey.rewards - WEAK_REWARD * journey.rewards.mean()
    # The cost keeps a vehicle in the way from breaking a journey.
    return np.concatenate([supported(votes[shots == shot], COSTS.change_sequence) for shot in np.unique(shots)])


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


def _means(journey: Journey, weights: np.ndarray) -> np.ndarray:
    return np.array([_faded_sum(journey.evidence[:, each] * weights) for each in AVERAGED]) / _faded_sum(weights)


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
    reach = min(len(values), MEMORY_FRAMES**2)
    return convolve1d(values, np.exp(-np.abs(np.arange(-reach, reach + 1)) / MEMORY_FRAMES), mode="constant")
