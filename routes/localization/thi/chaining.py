"""Beyond the paper: turn retrieved windows into a position for each moment, or into "not found".

Features of the query are matched within the retrieved windows. Where two THIs show the same street, the matched rows
lie along a line, so each match votes for the positions that such lines through it imply.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import correlate1d, maximum_filter1d, uniform_filter1d
from scipy.special import expit

from geoplace.vision.sift import Features
from routes.localization.alignment import Costs, Journey, Moment, align, runs, supported
from routes.localization.references import References
from routes.localization.thi.bag_of_features import STRIDE_ROWS, WINDOW_ROWS
from routes.localization.thi.height_image import COLUMNS, HeightImage

CELL_ROWS = 8
FEWEST_VOTERS = 50


@dataclass(frozen=True)
class Chaining:
    windows: int = 6  # retrieved for each window of the query
    least_similarity: float = 0.93
    ratio: float = 0.8
    elsewhere_rows: int = 12
    spot_px: int = 6
    sharp_turn: float = 0.04  # frame widths for each row
    turn_rows: int = 13
    largest_sideways_ratio: float = 1.8  # of distances from the FOE, between lenses and lanes
    slopes: tuple[float, ...] = (0.6, 0.8, 1.0, 1.25, 1.6)  # reference rows for each query row
    reach_cells: int = 4
    line_width_cells: float = 1.0
    candidates: int = 48
    unknown_share: float = 0.07  # of the features voting for a position
    share_unit: float = 0.05
    cut_cost: float = 4.0
    even_share: float = 0.138
    odds_share: float = 0.01
    doubt_moments: int = 14
    least_confidence: float = 0.75


CHAINING = Chaining()
COSTS = Costs(
    enter=10, stand=1.5, go_back=6, go_back_two_way=6, change_sequence=4, per_m_beyond_usual=0.04, longest_step_m=30
)


@dataclass(frozen=True)
class ReferenceSkyline:
    """A route's THI as the query needs it."""

    features: Features
    rows: References  # the position of each row


def moments_of(
    image: HeightImage,
    features: Features,
    retrieved: Sequence[Sequence[tuple[int, int]]],
    references: Callable[[int], ReferenceSkyline],
) -> list[Moment]:
    """`retrieved` holds, for each window of the query, the key and the first row of the best reference windows."""
    turning = maximum_filter1d(np.abs(uniform_filter1d(image.turns, 5)), CHAINING.turn_rows) > CHAINING.sharp_turn
    matches = np.vstack(
        [_match_block(features, block, retrieved, references) for block in range(0, len(image), STRIDE_ROWS)]
    )
    matches = matches[np.argsort(matches[:, 0])]
    spot_rows = np.sort(np.unique(features.points // CHAINING.spot_px, axis=0)[:, 1] * CHAINING.spot_px)
    moments = []
    for row in [*range(0, len(image) - CELL_ROWS // 2, CELL_ROWS), len(image) - 1]:
        span = row + np.array([-1, 1]) * CHAINING.reach_cells * CELL_ROWS
        near, voters = (
            matches[slice(*np.searchsorted(matches[:, 0], span))],
            spot_rows[slice(*np.searchsorted(spot_rows, span))],
        )
        if not len(near):
            continue
        # A right-angled turn sweeps any town's skyline into the same pattern. It guides the chain, but proves nothing.
        straight, straight_voters = ~turning[near[:, 0].astype(int)], (~turning[voters.astype(int)]).sum()
        weights = np.stack(
            [np.full(len(near), 1 / max(len(voters), FEWEST_VOTERS)), straight / max(straight_voters, FEWEST_VOTERS)]
        )
        moments.append(_moment(float(image.moments[row]), near - (row, 0, 0), weights, references))
    return moments


def chain(moments: Sequence[Moment]) -> list[tuple[Journey, float]]:
    parts = [
        journey[part]
        for journey in align(moments, COSTS)
        for part in runs(supported(journey.rewards, CHAINING.cut_cost))
    ]
    return [(part, sureness) for part in parts if (sureness := confidence(part)) >= CHAINING.least_confidence]


def confidence(journey: Journey) -> float:
    share = journey.evidence.sum() / (len(journey) + CHAINING.doubt_moments)
    return min(0.999, float(expit((share - CHAINING.even_share) / CHAINING.odds_share)))


def _match_block(
    features: Features,
    first_row: int,
    retrieved: Sequence[Sequence[tuple[int, int]]],
    references: Callable[[int], ReferenceSkyline],
) -> np.ndarray:
    """Rows of query row, reference key and reference row."""
    own = np.flatnonzero((features.points[:, 1] >= first_row) & (features.points[:, 1] < first_row + STRIDE_ROWS))
    last = first_row // STRIDE_ROWS
    windows = {window for found in retrieved[max(0, min(last, len(retrieved) - 1) - 2) : last + 1] for window in found}
    found = [np.zeros((0, 3))]
    for key in sorted({key for key, _ in windows}):
        theirs = references(key).features
        blocks = [
            (start + row) // STRIDE_ROWS
            for other, start in windows
            if other == key
            for row in range(0, WINDOW_ROWS, STRIDE_ROWS)
        ]
        offered = np.flatnonzero(np.isin(theirs.points[:, 1] // STRIDE_ROWS, blocks))
        if len(own) and len(offered):
            rows = _match(features[own], theirs[offered])
            found.append(np.insert(rows, 1, key, axis=1))
    return np.vstack(found)


def _match(own: Features, theirs: Features) -> np.ndarray:
    """Pairs of a query row and a reference row."""
    similarity = own.root @ theirs.root.T
    best, partners = similarity.max(axis=1), theirs.points[similarity.argmax(axis=1)]
    # Every street has edges that fan out alike; a match counts only if nothing further along fits as well.
    elsewhere = np.abs(theirs.points[:, 1] - partners[:, 1:]) > CHAINING.elsewhere_rows
    distinct = 1 - best < CHAINING.ratio**2 * (1 - (similarity * elsewhere).max(axis=1))
    x, partner_x = own.points[:, 0] - COLUMNS / 2, partners[:, 0] - COLUMNS / 2
    leeway = CHAINING.spot_px + (1 - 1 / CHAINING.largest_sideways_ratio) * np.maximum(np.abs(x), np.abs(partner_x))
    good = distinct & (best > CHAINING.least_similarity) & (np.abs(x - partner_x) < leeway)
    # Affine SIFT finds one corner in many of its simulated views; it votes once.
    spots = np.column_stack([own.points // CHAINING.spot_px, partners[:, 1] // CELL_ROWS])[good]
    return np.column_stack([own.points[:, 1], partners[:, 1]])[good][np.unique(spots, axis=0, return_index=True)[1]]


def _moment(
    time_s: float, matches: np.ndarray, weights: np.ndarray, references: Callable[[int], ReferenceSkyline]
) -> Moment:
    """`weights` has two rows: each match's vote on the position, and its vote on whether to believe it."""
    positions, shares = [], []
    line = np.exp(-0.5 * (np.arange(-3, 4) / CHAINING.line_width_cells) ** 2)
    for key in np.unique(matches[:, 1]):
        rows, own = references(int(key)).rows, matches[:, 1] == key
        cells = np.arange(0, len(rows), CELL_ROWS)
        implied_rows = matches[own, 2] - np.outer(CHAINING.slopes, matches[own, 0])
        implied = np.rint(implied_rows / CELL_ROWS).astype(int).clip(-1, len(cells)) + 1
        votes = np.array(
            [[np.bincount(cell, weight[own], len(cells) + 2)[1:-1] for cell in implied] for weight in weights]
        )
        positions.append(rows[cells])
        shares.append(correlate1d(votes, line, mode="constant").max(axis=1))
    share, proof = np.hstack(shares)
    best = np.argsort(-share)[: CHAINING.candidates]
    rewards = np.minimum((share[best] - CHAINING.unknown_share) / CHAINING.share_unit, 6)
    return Moment(time_s, References.joined(positions)[best], rewards, proof[best, None])
