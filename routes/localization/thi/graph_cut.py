"""Label pixels by a minimum cut, with SciPy's maximum flow."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

CAPACITY_SCALE = 16  # SciPy's capacities are integers
SETTLING_ROUNDS = 3


def graph_cut(gain: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The labelling that earns the most: `gain` for each pixel labelled True, less the weight of each cut edge.

    `across` weighs the edges to the right of each pixel, and `down` those below.
    """
    gain, across, down = (np.rint(values * CAPACITY_SCALE).astype(np.int32) for values in (gain, across, down))
    labels, undecided = gain > 0, np.ones(gain.shape, bool)
    edges: list[tuple[np.ndarray, Any, Any]] = [(across, np.s_[:, :-1], np.s_[:, 1:]), (down, np.s_[:-1], np.s_[1:])]
    # A pixel whose gain outweighs all its edges is settled. With weak regularisation, most are.
    for _ in range(SETTLING_ROUNDS):
        at_stake = np.zeros_like(gain)
        for weights, first, second in edges:
            at_stake[first] += weights
            at_stake[second] += weights
        settled = undecided & (np.abs(gain) >= at_stake)
        np.copyto(labels, gain > 0, where=settled)
        pull = np.where(labels, 1, -1).astype(np.int32) * settled
        undecided &= ~settled
        for weights, first, second in edges:
            gain[first] += weights * pull[second]
            gain[second] += weights * pull[first]
            weights *= undecided[first] & undecided[second]
    if count := int(undecided.sum()):
        node = np.zeros(gain.shape, np.int32)
        node[undecided] = np.arange(count)
        links = [
            (node[first][weights > 0], node[second][weights > 0], weights[weights > 0])
            for weights, first, second in edges
        ]
        labels[undecided] = _source_side(gain[undecided], *map(np.concatenate, zip(*links, strict=True)))
    return labels


def _source_side(gain: np.ndarray, first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    nodes, source, sink = np.arange(len(gain), dtype=np.int32), len(gain), len(gain) + 1
    tails = np.concatenate([first, second, np.where(gain > 0, source, nodes)])
    heads = np.concatenate([second, first, np.where(gain > 0, nodes, sink)])
    capacity = csr_array((np.concatenate([weights, weights, np.abs(gain)]), (tails, heads)), shape=(sink + 1, sink + 1))
    residual = capacity - maximum_flow(capacity, source, sink).flow
    residual.eliminate_zeros()
    return np.isin(nodes, breadth_first_order(residual, source, return_predecessors=False))
