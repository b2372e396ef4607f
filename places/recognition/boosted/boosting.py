"""One strong classifier for each place, boosted from single trails (section 3 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoplace.foundation.arrays import Packable, unit
from geoplace.foundation.parallel import batched, parallel_map
from places.recognition.boosted.trails import Gaussians

BLOCK_ROWS = 512
BLOCK_CLASSIFIERS = 4
SIGNATURE_DIMENSIONS = 1024


@dataclass(frozen=True)
class Boosting:
    rounds: int = 100  # T
    candidates: int = 2400
    trails_per_negative: int = 1500
    # With few samples one trail can separate them all, and plain AdaBoost would give it an infinite weight and stop.
    # Smoothing bounds a weight, shrinkage leaves something to learn, and no trail is chosen twice.
    smoothing: float = 0.05
    shrinkage: float = 0.15
    # Unrelated descriptors come this close, which bounds a threshold where the catalogue has too few negatives to.
    largest_threshold: float = 280.0
    threshold_caution: float = 2.0
    false_alarms: int = 1  # a weak classifier may fire on up to this many negatives
    margin_weight: float = 0.02


BOOSTING = Boosting()


@dataclass(frozen=True)
class StrongClassifier(Packable):
    """The weak classifiers of equation 4. Their weights sum to one."""

    mean: np.ndarray
    precision: np.ndarray
    threshold: np.ndarray
    weight: np.ndarray


def minimum_divergences(candidates: Gaussians, samples: Sequence[Gaussians]) -> np.ndarray:
    """The matrix K: for each candidate and sample, the Mahalanobis term of the sample's nearest trail by KL.

    Equation 7 is linear in a sample's second moments, means and log variances, so each block is one product.
    """
    precision, mean = 1 / candidates.variance, candidates.mean.astype(np.float32)
    left = _quadratic_form(mean, precision)
    distances = np.full((len(candidates), len(samples)), np.inf, np.float32)

    def fill(column: int) -> None:
        centres, variance = samples[column].mean.astype(np.float32), samples[column].variance
        right, log_determinant = np.hstack([variance + centres**2, centres]), np.log(variance).sum(axis=1)
        for start in range(0, len(candidates), BLOCK_ROWS):
            block = np.s_[start : start + BLOCK_ROWS]
            divergence = left[block] @ right.T
            divergence -= log_determinant
            offsets = mean[block] - centres[divergence.argmin(axis=1)]
            distances[block, column] = (offsets**2 * precision[block]).sum(axis=1)

    list(parallel_map(fill, (column for column, sample in enumerate(samples) if len(sample))))
    return distances


def adaboost(
    candidates: Gaussians, positives: np.ndarray, negatives: np.ndarray, settings: Boosting = BOOSTING
) -> StrongClassifier:
    """Choose among the candidates, given their rows of K for the place's own samples and for others'."""
    # The best threshold always lies just short of some negative, so only those are tried.
    nearest = np.sort(np.pad(negatives, ((0, 0), (0, settings.false_alarms + 1)), constant_values=np.inf), axis=1)
    # The fewer the negatives, the further their nearest is from the nearest that the world holds.
    share = 1 - settings.threshold_caution / (negatives.shape[1] + 4)
    thresholds = np.minimum(share * nearest[:, : settings.false_alarms + 1], settings.largest_threshold)
    wrong = np.concatenate(
        [positives[:, None] > thresholds[..., None], negatives[:, None] <= thresholds[..., None]], axis=2
    )
    mistakes = wrong.reshape(thresholds.size, -1).astype(np.float32)
    weights = np.concatenate(
        [np.full(part.shape[1], 0.5 / max(part.shape[1], 1), np.float32) for part in (positives, negatives)]
    )
    # Among equally good trails, the one furthest from every negative holds best on new photos.
    handicap = (
        -settings.margin_weight * np.minimum(nearest[:, :1], settings.largest_threshold) / settings.largest_threshold
    )
    chosen, limits, alphas = [], [], []
    for _ in range(min(settings.rounds, len(candidates))):
        weights /= weights.sum()
        errors = (mistakes @ weights).reshape(thresholds.shape)
        trail, option = np.unravel_index((errors + handicap).argmin(), errors.shape)
        error = min(float(errors[trail, option]), 0.49)
        alphas.append(
            settings.shrinkage * 0.5 * np.log((1 - error + settings.smoothing) / (error + settings.smoothing))
        )
        weights *= np.exp(np.where(wrong[trail, option], alphas[-1], -alphas[-1]))
        handicap[trail] = np.inf
        chosen.append(trail)
        limits.append(thresholds[trail, option])
    kept = candidates[np.array(chosen, int)]
    return StrongClassifier(
        kept.mean,
        (1 / kept.variance).astype(np.float16),
        np.array(limits, np.float32),
        np.array(alphas, np.float32) / max(sum(alphas), 1e-9),
    )


def train(
    sequences: Sequence[Gaussians],
    snapshots: Sequence[Gaussians],
    negatives: Sequence[Gaussians],
    settings: Boosting = BOOSTING,
) -> StrongClassifier:
    """Snapshots, each of part of the place, are further positives: no trail is in all, so boosting has to spread."""
    candidates = Gaussians.joined([trails[: max(settings.candidates // len(sequences), 1)] for trails in sequences])
    others = [trails[: settings.trails_per_negative] for trails in negatives]
    return adaboost(
        candidates,
        minimum_divergences(candidates, [*sequences, *snapshots]),
        minimum_divergences(candidates, others),
        settings,
    )


def classify(classifiers: Sequence[StrongClassifier], descriptors: np.ndarray) -> np.ndarray:
    """H(I) of every place at once, from 0 to 1: equations 4, 5 and 8."""
    if not len(descriptors) or not classifiers:
        return np.zeros(len(classifiers))
    right = np.hstack([descriptors**2, descriptors]).T

    def scores(block: list[StrongClassifier]) -> np.ndarray:
        mean, precision, threshold, weight = (
            np.concatenate([getattr(each, name) for each in block], dtype=np.float32)
            for name in ("mean", "precision", "threshold", "weight")
        )
        nearest = (_quadratic_form(mean, precision) @ right).min(axis=1) + (precision * mean**2).sum(axis=1)
        owner = np.repeat(np.arange(len(block)), [len(each.weight) for each in block])
        return np.bincount(owner, weight * (nearest <= threshold), len(block))

    return np.concatenate(list(parallel_map(scores, batched(classifiers, BLOCK_CLASSIFIERS))))


def signature(trails: Gaussians) -> np.ndarray:
    """A vector that is near another's when their trails are alike: the mean of random Fourier features."""
    random = np.random.RandomState(0)  # unlike a Generator's, its stream is fixed for ever, as stored vectors need
    waves, phases = random.normal(0, 4, (128, SIGNATURE_DIMENSIONS)), random.uniform(0, 2 * np.pi, SIGNATURE_DIMENSIONS)
    return unit(
        np.cos(trails.mean.astype(np.float32) @ waves.astype(np.float32) + phases.astype(np.float32)).sum(axis=0)
    )


def _quadratic_form(mean: np.ndarray, precision: np.ndarray) -> np.ndarray:
    return np.hstack([precision, -2 * precision * mean])
