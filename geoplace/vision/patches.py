"""Compare two images patch by patch. Unlike SIFT, this evidence survives night and other seasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import faiss
import numpy as np

# A match is believed as far as the patches within three steps of it were matched to the same spot, give or take one.
REACH = 3
NEIGHBOURS = [
    (dy, dx) for dy in range(-REACH, REACH + 1) for dx in range(-REACH, REACH + 1) if 0 < dy**2 + dx**2 <= REACH**2 + 1
]
UNMATCHED = 1000
# A patch whose signs agree this well with themselves over a whole stretch of video is fixed to the camera.
STATIC_AGREEMENT = 0.55
# faiss counts the bits of 64-byte codes three times as fast as those of 48-byte ones.
PADDED_BYTES = 64


@dataclass(frozen=True)
class PatchMatches:
    """One query against several references. The arrays are references × the query's rows × its columns."""

    support: np.ndarray  # similarity times the share of agreeing neighbours; 0 where there is no mutual match
    mirrored: np.ndarray  # the same, had the query been mirrored: what the right things in the wrong order score
    likeness: np.ndarray  # the similarity to the nearest patch in the reference, wherever that is
    partner: np.ndarray  # the flat index of that patch

    @property
    def scores(self) -> np.ndarray:
        return score(self.support)

    def joined(self, other: "PatchMatches") -> "PatchMatches":
        return PatchMatches(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def best_pairs(self, reference: int, grid: tuple[int, ...], most: int) -> np.ndarray:
        """Rows of x and y in the query, then in that reference, from 0 to 1. `grid` is the reference's."""

        def centres(patches: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
            return ((np.column_stack(np.unravel_index(patches, shape)) + 0.5) / shape)[:, ::-1]

        support = self.support[reference]
        best = np.argsort(-support, axis=None)[: min(most, np.count_nonzero(support))]
        return np.hstack([centres(best, support.shape), centres(self.partner[reference].flat[best], grid)])


def score(support: np.ndarray) -> np.ndarray:
    """About 0.1 for unrelated streets, from 0.2 up for the same one, and 0.9 for the same picture."""
    return np.sqrt(support.mean(axis=(-2, -1)))


def match_patches(
    query: np.ndarray, references: Sequence[np.ndarray], ignored: np.ndarray | None = None
) -> PatchMatches:
    rows, columns, width = query.shape
    codes, around = _padded(query), _around(rows, columns)
    own = np.arange(len(codes))
    likeness = np.zeros((len(references), len(codes)), np.float32)
    partner, is_mutual = np.zeros(likeness.shape, np.int32), np.zeros(likeness.shape, bool)
    for number, reference in enumerate(references):
        distances = _hamming(codes, _padded(reference))
        nearest = partner[number] = distances.argmin(axis=1)
        # The two grids never line up, so the way back may end one patch off.
        is_mutual[number] = distances[around, nearest].min(axis=0) <= distances.min(axis=0)[nearest]
        likeness[number] = 1 - distances[own, nearest] / (4 * width)
    similarity = is_mutual * np.maximum(likeness, 0)
    if ignored is not None:
        similarity[:, ignored.ravel()] = 0
    y, x = np.divmod(own, columns)
    partner_y, partner_x = np.divmod(partner, np.array([each.shape[1] for each in references], int)[:, None])
    shifts = np.array([partner_y - y, partner_x - x, partner_x + x], np.int16)
    shifts[:, similarity == 0] = UNMATCHED
    shape = (len(references), rows, columns)
    support, mirrored = _agreeing_neighbours(shifts.reshape(3, *shape)) * (similarity.reshape(shape) / len(NEIGHBOURS))
    return PatchMatches(support, mirrored, likeness.reshape(shape), partner.reshape(shape))


def static_patches(frames: Sequence[np.ndarray]) -> np.ndarray:
    """What does not move in a video (a bonnet, a logo, a timestamp) matches everywhere, so it proves nothing."""
    signs = np.unpackbits(np.stack(frames), axis=-1)
    # Frames count as far as they differ from the one before, so that a red light does not fix the street to the camera.
    change = np.median((signs != np.roll(signs, 1, axis=0)).mean(axis=-1), axis=(1, 2))
    weights = (change**4 + 1e-12).astype(np.float32)
    weights /= weights.sum()
    agreement, by_chance = ((2 * np.tensordot(weights, signs, 1) - 1) ** 2).mean(axis=-1), (weights**2).sum()
    static = agreement - by_chance > STATIC_AGREEMENT * (1 - by_chance) + 1e-6
    camera_moved = static.mean() < 0.8
    return static & camera_moved


@lru_cache(maxsize=16)
def _around(rows: int, columns: int) -> np.ndarray:
    """9 × patches: the flat index of each patch and of those that touch it."""
    indexes = np.pad(np.arange(rows * columns).reshape(rows, columns), 1, mode="edge")
    return np.lib.stride_tricks.sliding_window_view(indexes, (rows, columns)).reshape(-1, rows * columns)


def _padded(patches: np.ndarray) -> np.ndarray:
    rows, columns, width = patches.shape
    codes = np.zeros((rows * columns, PADDED_BYTES), np.uint8)
    codes[:, :width] = patches.reshape(-1, width)
    return codes


def _hamming(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = np.empty((len(first), len(second)), np.int32)
    pointer = faiss.swig_ptr
    faiss.hammings(  # type: ignore[attr-defined]
        pointer(first), pointer(second), len(first), len(second), first.shape[1], pointer(distances)
    )
    return distances


def _agreeing_neighbours(shifts: np.ndarray) -> np.ndarray:
    """From the shifts down, across, and across if mirrored: the counts as the query is, and if it were mirrored."""
    rows, columns = shifts.shape[2:]
    # With the references innermost, NumPy works through long runs.
    shifts = np.ascontiguousarray(np.moveaxis(shifts, 1, -1))
    padded = np.pad(shifts, ((0, 0), (REACH, REACH), (REACH, REACH), (0, 0)), constant_values=UNMATCHED)
    lowest, counts = shifts - 1, np.zeros(shifts[1:].shape, np.uint8)
    for dy, dx in NEIGHBOURS:
        theirs = padded[:, REACH + dy : REACH + dy + rows, REACH + dx : REACH + dx + columns]
        close = (theirs - lowest).view(np.uint16) <= 2
        counts += close[0] & close[1:]
    return np.moveaxis(counts, -1, 1)
