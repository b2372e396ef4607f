"""From a journey's reference frames to a smooth position for every second."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from geoplace.foundation import geo
from routes.localization.alignment import Journey
from routes.localization.references import References

SMOOTHING_SAMPLES = 3.0


def smooth_positions(journey: Journey) -> np.ndarray:
    """A local straight-line fit of distance against time, which keeps corners and has no lag at the ends."""
    xyz, times_s = journey.references.xyz, journey.times_s
    if len(journey) <= 2:
        return xyz
    times_s, travelled_m = times_s - times_s.mean(), progress_m(journey.references)

    def local_mean(values: np.ndarray) -> np.ndarray:
        weighed, total = gaussian_filter1d([values, np.ones(len(values))], SMOOTHING_SAMPLES, mode="constant")
        return weighed / total

    mean_s, mean_m = local_mean(times_s), local_mean(travelled_m)
    speed = (local_mean(times_s * travelled_m) - mean_s * mean_m) / (local_mean(times_s**2) - mean_s**2)
    known_m, first = np.unique(travelled_m.round(3), return_index=True)
    return geo.interpolate(mean_m + speed * (times_s - mean_s), known_m, xyz[first])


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
