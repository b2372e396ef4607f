"""Decide what to say: the stretches that are likely enough to be an answer, and leads for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoplace.foundation import choice
from geoplace.foundation.choice import ERROR_M, ODDS
from geoplace.foundation.vicinity import Vicinity
from routes.localization.alignment import Journey, runs
from routes.localization.hypotheses import RIVALS, Hypothesis
from routes.localization.references import ELSEWHERE_M
from routes.localization.scoring import Evidence
from routes.localization.shots import SAME_VIEW_SCORE

TIE_SHARE = 0.5  # of the best log-odds


@dataclass(frozen=True)
class Placement:
    """A journey as it is stated. The arrays have an entry for each of its moments."""

    journey: Journey
    confidence: float
    xyz: np.ndarray
    error_m: np.ndarray
    turn_deg: np.ndarray


@dataclass(frozen=True)
class RouteVerdict:
    placed: list[Placement]  # in the order of time
    leads: list[Placement]  # of one moment each, best first

    @property
    def strength(self) -> tuple[float, float]:
        """For choosing between readings of one video."""
        rewards = sum(float(placement.journey.rewards.sum()) for placement in self.placed)
        return rewards, self.leads[0].confidence if self.leads else 0.0


def confidences(
    rivals: Sequence[Hypothesis], moments: int, model: str, near: Vicinity | None = None, tries: int = 1
) -> np.ndarray:
    """Moments × ranks."""
    odds, (log_odds, alone) = ODDS[model], np.full((2, moments, RIVALS), -np.inf)
    distances_m = np.full((moments, RIVALS), np.finfo(np.float32).max)
    for each in rivals:
        log_odds[each.moments, each.rank] = odds(each.evidence)
        alone[each.moments, each.rank] = odds(each.evidence | {"share": each.evidence["unrivalled_share"]})
        if near:
            distances_m[each.moments, each.rank] = near.distances_m(each.xyz)
    # Two that would each be the answer without the other are a tie, whichever copy of the footage is sharper.
    best = alone.max(axis=1, keepdims=True)
    is_strong = (choice.probabilities(alone[..., None])[..., 0] >= odds.least_confidence) & (alone >= TIE_SHARE * best)
    is_tied = is_strong & (is_strong.sum(axis=1, keepdims=True) > 1)
    log_odds = np.where(is_tied, best, log_odds)
    return choice.probabilities(log_odds, near.favour(distances_m) if near else 1, tries)


def decide(
    rivals: Sequence[Hypothesis], views: np.ndarray, model: str, near: Vicinity | None = None, tries: int = 1
) -> RouteVerdict:
    """`model` is "journey" or "still"."""
    sureness = confidences(rivals, len(views), model, near, tries)
    placed, leads, is_open = [], [], np.ones(len(views), bool)
    for each in rivals:
        own = sureness[each.moments, each.rank]
        # Beside a moment that is sure enough for an answer, no false route is at stake.
        for part in runs(own >= choice.LEAST_CONFIDENCE):
            is_card = np.ptp(views) and _is_one_shared_picture(each.journey[part], views[each.moments][part])
            if own[part].max() >= ODDS[model].least_confidence and not is_card:
                placed.append(_placement(each, part, own, model))
                is_open[each.moments][part] = False
    for each in rivals:
        own, unplaced = sureness[each.moments, each.rank], is_open[each.moments]
        best = int(np.where(unplaced, each.journey.rewards, -np.inf).argmax())
        if unplaced[best] and own[best] >= choice.LEAST_LEAD_CONFIDENCE:
            leads.append(_placement(each, slice(best, best + 1), own, model))
    placed.sort(key=lambda placement: placement.journey.times_s[0])
    return RouteVerdict(placed, _distinct(leads))


def _is_one_shared_picture(journey: Journey, views: np.ndarray) -> bool:
    """Among other footage, that is a card or a stock picture that two editors both cut in."""
    is_one = not (np.ptp(views) and np.ptp(journey.references.xyz, axis=0).any())
    return is_one and journey.evidence[:, Evidence.SCORE].mean() > SAME_VIEW_SCORE


def _placement(hypothesis: Hypothesis, part: slice, sureness: np.ndarray, model: str) -> Placement:
    journey, error_m = hypothesis.journey[part], ERROR_M[model](hypothesis.evidence)[part]
    turn_deg = journey.evidence[:, Evidence.TURN_DEG]
    return Placement(journey, float(sureness[part].mean()), hypothesis.xyz[part], error_m, turn_deg)


def _distinct(leads: list[Placement]) -> list[Placement]:
    kept: list[Placement] = []
    for lead in sorted(leads, key=lambda lead: -lead.confidence):
        if len(kept) < choice.KEPT_LEADS and all(np.linalg.norm(lead.xyz - other.xyz) > ELSEWHERE_M for other in kept):
            kept.append(lead)
    return kept
