"""From a journey's reference frames to a smooth position for every second."""

import math

import numpy as np

from geoplace.foundation import geo
from routes.localization.alignment import Journey
from routes.localization.references import References

SMOOTHING_SAMPLES = 3.0
LEAST_REWARD = 0.3


def smooth_positions(journey: Journey) -> np.ndarray:
    """A local straight-line fit of distance against time, which keeps corners and has no lag at the ends."""
    xyz, times_s = journey.references.xyz, journey.times_s
    if len(journey) < 3:
        return xyz
    reach = math.ceil(3 * SMOOTHING_SAMPLES)
    around = np.arange(len(journey))[:, None] + np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / SMOOTHING_SAMPLES) ** 2) * (
        (around >= 0) & (around < len(journey))
    )
    around = around.clip(0, len(journey) - 1)
    weights = weights * np.maximum(journey.rewards[around], LEAST_REWARD) ** 2  # a good match is also an exact one
    offsets_s = times_s[around] - times_s[:, None]
    first, second = ((weights * offsets_s**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = weights * (second - offsets_s * first)
    travelled_m = progress_m(journey.references)
    known_m, first = np.unique(travelled_m.round(3), return_index=True)
    return geo.interpolate((weights * travelled_m[around]).sum(axis=1) / weights.sum(axis=1), known_m, xyz[first])


def progress_m(references: References) -> np.ndarray:
    """A step back along a sequence counts as negative, unless the journey runs through that sequence backwards."""
    ahead_m, steps_m = np.diff(references.along_m), geo.steps_m(references.xyz)
    along = (np.diff(references.sequence) == 0) & (np.abs(ahead_m) < 3 * steps_m + 10)
    run = np.cumsum(~along)
    direction = np.where(np.bincount(run, ahead_m * along) < 0, -1, 1)[run]
    return np.concatenate([[0], np.cumsum(np.where(along, ahead_m * direction, steps_m))])


def sample_times_s(journey: Journey) -> np.ndarray:
    """The journey's ends and every whole second between them."""
    start, end = journey.times_s[0], journey.times_s[-1]
    return np.unique(np.concatenate([[start, end], np.arange(math.ceil(start), end)]).round(2))
