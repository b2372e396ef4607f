"""From a journey's reference frames to a smooth position for every second."""

import math

import numpy as np

from geoplace import geo
from routes.localization.alignment import Journey

SMOOTHING_SAMPLES = 2.0


def smooth_positions(journey: Journey) -> np.ndarray:
    """A local straight-line fit: it finds positions between reference frames, and has no lag at the ends."""
    xyz, times_s = journey.references.xyz, journey.times_s
    if len(journey) < 3:
        return xyz
    reach = math.ceil(3 * SMOOTHING_SAMPLES)
    around = np.arange(len(journey))[:, None] + np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / SMOOTHING_SAMPLES) ** 2) * (
        (around >= 0) & (around < len(journey))
    )
    around = around.clip(0, len(journey) - 1)
    offsets_s = times_s[around] - times_s[:, None]
    first, second = ((weights * offsets_s**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = weights * (second - offsets_s * first)
    return (weights[..., None] * xyz[around]).sum(axis=1) / weights.sum(axis=1, keepdims=True)


def sample_times_s(journey: Journey) -> np.ndarray:
    """The journey's ends and every whole second between them."""
    start, end = journey.times_s[0], journey.times_s[-1]
    return np.unique(np.concatenate([[start, end], np.arange(math.ceil(start), end)]).round(2))


def positions_at(journey: Journey, times_s: np.ndarray) -> np.ndarray:
    return geo.interpolate(times_s, journey.times_s, smooth_positions(journey))
