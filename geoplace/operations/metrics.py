"""Figures of merit, for `geoplace evaluate` and the benchmarks."""

import numpy as np


def roc(genuine: np.ndarray, impostor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates as the threshold falls through the genuine scores."""
    thresholds = np.unique(genuine)[::-1]
    false, true = (1 - np.searchsorted(np.sort(scores), thresholds) / len(scores) for scores in (impostor, genuine))
    return false, true


def equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    false, true = roc(genuine, impostor)
    return float(np.maximum(false, 1 - true).min())
