"""From trials to coefficients: the likeliest weights of the evidence, and radii that hold nine times in ten."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from geoplace.foundation import choice
from geoplace.foundation.choice import Linear, Odds

EVIDENCE = {
    "journey": ("likeness", "share", "scenery"),
    "still": ("raw_likeness", "share"),
    "place": ("likeness", "distinction", "own_patches", "texture", "keypoints"),
}
RADIUS_HOLDS = 0.9
# The share of the questions whose truth is not in the catalogue that may get an answer all the same.
FALSE_ANSWERS = {"journey": 0.01, "still": 0.02, "place": 0.01}
SHRINKAGE = 0.5  # of weights in deviations of their evidence, so that an easy suite does not make them endless


@dataclass(frozen=True)
class Trial:
    """One question. The arrays are its moments × its rival hypotheses."""

    model: str
    evidence: dict[str, np.ndarray]
    present: np.ndarray
    right: np.ndarray
    errors_m: np.ndarray  # of a position
    is_known: bool  # whether the catalogue has any of its truth


def fit_all(trials: Sequence[Trial]) -> tuple[dict[str, Odds], dict[str, Linear]]:
    """The odds and the radii, of the models that have trials."""
    odds, radii = {}, {}
    for model, names in EVIDENCE.items():
        asked = [trial for trial in trials if trial.model == model]
        if own := [trial for trial in asked if trial.present.any()]:
            weighed = fit_odds(own, names)
            odds[model] = Odds(weighed.bias, weighed.weights, least_confidence(asked, weighed))
            if "spread_m" in own[0].evidence:
                radii[model] = fit_radius(own, odds[model])
    return odds, radii


def fit_odds(trials: Sequence[Trial], names: Sequence[str]) -> Linear:
    pooled = _pooled(trials)
    evidence = np.stack([pooled.evidence[name] for name in names], axis=-1)
    mean, deviation = evidence[pooled.present].mean(axis=0), evidence[pooled.present].std(axis=0) + 1e-9
    evidence = (evidence - mean) / deviation
    # The moments of one video are far from independent.
    weights = np.concatenate([np.full(len(each.present), len(each.present) ** -0.5) for each in trials])
    # Before the evidence is seen, a question is as likely to have an answer as not.
    is_answerable = pooled.right.any(axis=1)
    weights *= weights.sum() / 2 / np.bincount(is_answerable, weights)[is_answerable.astype(int)]

    def loss(values: np.ndarray) -> float:
        sureness = choice.probabilities(np.where(pooled.present, evidence @ values[1:] + values[0], -np.inf))
        truth = np.where(is_answerable, (sureness * pooled.right).sum(axis=1), 1 - sureness.sum(axis=1))
        return float(SHRINKAGE * (values[1:] ** 2).sum() / 2 - weights @ np.log(np.maximum(truth, 1e-12)))

    bias, *scaled = minimize(loss, np.zeros(1 + len(names))).x
    plain = scaled / deviation
    return _rounded(bias - plain @ mean, dict(zip(names, plain, strict=True)))


def least_confidence(trials: Sequence[Trial], odds: Linear) -> float:
    highest = [best_guesses(trial, odds)[0].max(initial=0) for trial in trials if not trial.is_known]
    return max(round(float(np.quantile(highest, 1 - FALSE_ANSWERS[trials[0].model])), 2), choice.LEAST_CONFIDENCE)


def fit_radius(trials: Sequence[Trial], odds: Odds) -> Linear:
    pooled = _pooled(trials)
    # No radius holds an answer on the wrong street; the confidence speaks for those.
    answered = pooled.right & (_sureness(pooled, odds) >= odds.least_confidence)
    errors_m, spread_m = pooled.errors_m[answered], pooled.evidence["spread_m"][answered]

    def loss(values: np.ndarray) -> float:
        beyond_m = errors_m - values[0] - values[1] * spread_m
        return float(np.maximum(RADIUS_HOLDS * beyond_m, (RADIUS_HOLDS - 1) * beyond_m).sum())

    bias, slope = minimize(loss, (10, 1), method="Nelder-Mead", bounds=[(0, None)] * 2).x
    return _rounded(bias, {"spread_m": slope})


def best_guesses(trial: Trial, odds: Linear) -> np.ndarray:
    """Two rows: each moment's highest confidence, and whether that hypothesis is right."""
    if not trial.present.any():
        return np.zeros((2, 0))
    sureness = _sureness(trial, odds)
    return np.array([sureness.max(axis=1), trial.right[np.arange(len(sureness)), sureness.argmax(axis=1)]])


def _sureness(trial: Trial, odds: Linear) -> np.ndarray:
    return choice.probabilities(np.where(trial.present, odds(trial.evidence), -np.inf))


def _pooled(trials: Sequence[Trial]) -> Trial:
    evidence = {name: np.vstack([each.evidence[name] for each in trials]) for name in trials[0].evidence}
    present, right, errors_m = (
        np.vstack([getattr(each, name) for each in trials]) for name in ("present", "right", "errors_m")
    )
    return replace(trials[0], evidence=evidence, present=present, right=right, errors_m=errors_m)


def _rounded(bias: float, weights: dict[str, float]) -> Linear:
    return Linear(round(float(bias), 2), {name: round(float(weight), 2) for name, weight in weights.items()})
