"""Chain each moment's candidate positions into journeys, by Viterbi with an "unknown" state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from routes.localization.references import References

UNKNOWN = -1


@dataclass(frozen=True)
class Costs:
    """In the units of the candidates' rewards."""

    enter: float = 5.0
    stand: float = 0.5
    go_back: float = 3.0
    go_back_two_way: float = stand
    change_sequence: float = go_back
    per_m_beyond_usual: float = 0.0
    usual_step_m: float = 8.0
    longest_step_m: float = 45.0


@dataclass(frozen=True)
class Moment:
    """One sample of the query, and where it might have been filmed."""

    time_s: float
    candidates: References
    rewards: np.ndarray  # above zero where a candidate is likelier than "unknown"
    evidence: np.ndarray  # one row for each candidate, for whoever weighs the journey

    def only(self, kept: np.ndarray) -> "Moment":
        return Moment(self.time_s, self.candidates[kept], self.rewards[kept], self.evidence[kept])


@dataclass(frozen=True)
class Journey:
    """An unbroken run of moments, each with its chosen candidate."""

    times_s: np.ndarray
    references: References
    rewards: np.ndarray
    evidence: np.ndarray

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, part: slice) -> "Journey":
        return Journey(self.times_s[part], self.references[part], self.rewards[part], self.evidence[part])


def move_costs(before: References, after: References, costs: Costs) -> np.ndarray:
    """The cost of going from each of `before` to each of `after`; infinite where no vehicle could."""
    same = before.sequence[:, None] == after.sequence
    ahead_m = after.along_m - before.along_m[:, None]
    numbers_apart = np.abs(after.number - before.number[:, None])
    go_back = np.where(after.two_way, costs.go_back_two_way, costs.go_back)
    along = np.where(numbers_apart == 0, costs.stand, np.where(ahead_m < 0, go_back, 0.0))
    # A route's next frame is always in reach, however far apart its photos were taken.
    is_next = same & (numbers_apart <= 1) & (np.abs(ahead_m) < 4 * costs.longest_step_m)
    along += ~is_next * costs.per_m_beyond_usual * np.maximum(np.abs(ahead_m) - costs.usual_step_m, 0)
    along += ((ahead_m < -2 * costs.usual_step_m) & ~after.two_way & ~is_next) * costs.go_back
    # A route that passes one spot twice is, there, like two routes.
    total = np.where(same & (is_next | (np.abs(ahead_m) <= 2 * costs.longest_step_m)), along, costs.change_sequence)
    return np.where(is_next | (cdist(before.xyz, after.xyz) <= costs.longest_step_m), total, np.inf)


def align(moments: Sequence[Moment], costs: Costs) -> list[Journey]:
    choices = _viterbi(moments, costs)
    journeys: list[Journey] = []
    run: list[tuple[Moment, int]] = []
    for moment, choice, entered in zip(moments, *choices, strict=True):
        if run and (choice == UNKNOWN or entered):
            journeys.append(_journey(run))
            run = []
        if choice != UNKNOWN:
            run.append((moment, choice))
    return [*journeys, _journey(run)] if run else journeys


def runs(flags: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)]


def supported(votes: np.ndarray, cut_cost: float) -> np.ndarray:
    """False for the stretches whose votes are against a journey by more than cutting them out would cost."""
    kept_total, dropped_total, switches = 0.0, 0.0, []
    for vote in votes.tolist():
        switches.append((kept_total - cut_cost > dropped_total, dropped_total - cut_cost > kept_total))
        kept_total, dropped_total = (
            max(kept_total, dropped_total - cut_cost) + vote,
            max(dropped_total, kept_total - cut_cost),
        )
    kept, state = [], kept_total >= dropped_total
    for switch in reversed(switches):
        kept.append(state)
        state ^= switch[state]
    return np.array(kept[::-1])


def _viterbi(moments: Sequence[Moment], costs: Costs) -> tuple[list[int], list[bool]]:
    """Each moment's candidate, and whether it was entered from nowhere (the start, "unknown", or a cut)."""
    backpointers = []
    totals, unknown_total = np.zeros(0), 0.0
    for number, moment in enumerate(moments):
        leader = int(totals.argmax()) if len(totals) and totals.max() > unknown_total else UNKNOWN
        unknown_total = unknown_total if leader == UNKNOWN else float(totals[leader])
        arrivals = np.full((1, len(moment.rewards)), unknown_total - costs.enter)
        if len(totals):
            arrivals = np.vstack(
                [arrivals, totals[:, None] - move_costs(moments[number - 1].candidates, moment.candidates, costs)]
            )
        backpointers.append((arrivals.argmax(axis=0).astype(np.int16) - 1, leader))
        totals = arrivals.max(axis=0) + moment.rewards
    state = int(totals.argmax()) if len(totals) and totals.max() > unknown_total else UNKNOWN
    choices, entries = [], []
    for origins, leader in reversed(backpointers):
        entered = state == UNKNOWN or origins[state] == UNKNOWN
        choices.append(state)
        entries.append(bool(entered))
        state = leader if entered else int(origins[state])
    return choices[::-1], entries[::-1]


def _journey(run: list[tuple[Moment, int]]) -> Journey:
    return Journey(
        np.array([moment.time_s for moment, _ in run]),
        References.joined([moment.candidates[[choice]] for moment, choice in run]),
        np.array([moment.rewards[choice] for moment, choice in run]),
        np.array([moment.evidence[choice] for moment, choice in run]),
    )
