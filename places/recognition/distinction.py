"""What sets a place apart from the others of its catalogue, which is all that can be evidence for it."""

import numpy as np
import scipy.linalg
from scipy.ndimage import gaussian_filter

from geoplace.foundation.arrays import unit

DOUBT = 4  # made-up views at the origin, which keep a small catalogue from taking itself off altogether
REGION_BLUR = 2  # patches
REGION_DEVIATIONS = 2.6  # an even spread reaches 1.73
RIDGE = 0.5  # against the variance of a direction, were all directions alike


def whitened_similarities(photo: np.ndarray, views: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each view, the photo's cosine with it and with the mean of its place, less what the views have in common."""
    mean = views.sum(axis=0) / (len(views) + DOUBT)
    centred = np.vstack([photo, views]) - mean
    covariance = centred[1:].T @ centred[1:] / (len(views) + DOUBT)
    covariance[np.diag_indices(len(mean))] += RIDGE / len(mean)
    whitened = unit(scipy.linalg.solve_triangular(np.linalg.cholesky(covariance), centred.T, lower=True).T)
    members = (places[:, None] == np.unique(places)).astype(np.float32)
    return whitened[1:] @ whitened[0], members @ (unit(members.T @ whitened[1:]) @ whitened[0])


def beyond_other_places(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each view and each patch of the photo, by how much its value passes that of any other place's view."""

    def elsewhere(view: int) -> np.ndarray:
        others = values[places != places[view]]
        return others.max(axis=0) if len(others) else np.full_like(values[view], np.median(values[view]))

    return np.maximum(values - [elsewhere(view) for view in range(len(places))], 0)


def regions(evidence: np.ndarray) -> np.ndarray:
    """For each view, the part of the photo where its evidence gathers: left, top, right and bottom, from 0 to 1."""
    ends, strong = [], gaussian_filter(evidence.astype(float), (0, REGION_BLUR, REGION_BLUR)) ** 4 + 1e-15
    for weights in (strong.sum(axis=1), strong.sum(axis=2)):
        steps, shares = (np.arange(weights.shape[1]) + 0.5) / weights.shape[1], weights / weights.sum(1)[:, None]
        middle = shares @ steps
        reach = REGION_DEVIATIONS * np.sqrt(np.maximum(shares @ steps**2 - middle**2, 0))
        ends.append(np.clip([middle - reach, middle + reach], 0, 1))
    return np.transpose(ends, (2, 1, 0)).reshape(-1, 4)
