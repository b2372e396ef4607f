"""From named evidence for rival hypotheses to the probability that each is right. One of them is, or none."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

LEAST_CONFIDENCE = 0.7  # no model answers below this, so that a near tie is never an answer
LEAST_LEAD_CONFIDENCE = 0.001
MOST_LEADS = 5
KEPT_LEADS = 2 * MOST_LEADS  # the spare ones move up when others are hidden, so that a short list gives nothing away
# The odds grow only as this power of overwhelming evidence, so that two overwhelming hypotheses are a tie.
SATURATION = 3.0
FITTED_FILE = Path(__file__).with_name("fitted.json")


@dataclass(frozen=True)
class Linear:
    bias: float
    weights: dict[str, float]

    def __call__(self, evidence: Mapping[str, ArrayLike]) -> np.ndarray:
        return np.asarray(self.bias + sum(weight * np.asarray(evidence[name]) for name, weight in self.weights.items()))


@dataclass(frozen=True)
class Odds(Linear):
    """Gives the logarithm of a hypothesis's odds against "none of them"."""

    least_confidence: float = LEAST_CONFIDENCE  # for an answer: where wrong ones are as rare as the fitting asks


# `python -m benchmarks.fit` writes these. There is a model for a "journey", a "still" and a "place".
_stored = json.loads(FITTED_FILE.read_text())
ODDS = {name: Odds(**model) for name, model in _stored["odds"].items()}
ERROR_M = {name: Linear(**model) for name, model in _stored["error_m"].items()}


def probabilities(log_odds: np.ndarray, favour: ArrayLike = 1.0, tries: int = 1) -> np.ndarray:
    """Along the last axis. `favour` shifts the probability between rivals, but lifts none above its own odds.

    `tries` counts the ways in which the question was put: each is another chance for a look-alike.
    """
    log_odds = log_odds - np.log(tries)
    odds = np.exp(np.minimum(log_odds, 0)) * (1 + np.maximum(log_odds, 0) / SATURATION) ** SATURATION
    total, favoured = odds.sum(axis=-1, keepdims=True), odds * favour
    share = favoured / np.maximum(favoured.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    return np.minimum(share * total / (1 + total), odds / (1 + odds))


def stated(confidence: float) -> float:
    """As it is shown: never certain."""
    return min(round(float(confidence), 3), 0.999)
