"""Compare two images patch by patch. Unlike SIFT, this evidence survives night and other seasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import faiss
import numpy as np

# A match is believed as far as the patches within two steps of it were matched to the same spot, give or take one.
NEIGHBOURS = [(dy, dx) for dy in range(-2, 3) for dx in range(-2, 3) if 0 < dy * dy + dx * dx <= 5]
UNMATCHED = 1000
# A patch whose signs agree this well with themselves over a whole stretch of video is fixed to the camera.
STATIC_AGREEMENT = 0.55
REGION_DEVIATIONS = 2.6  # an even spread reaches 1.73
# faiss counts the bits of 64-byte codes three times as fast as those of 48-byte ones.
PADDED_BYTES = 64


@dataclass(frozen=True)
class PatchMatches:
    """One query against several references. Both arrays are references × the query's rows × its columns."""

    support: np.ndarray  # similarity times agreeing neighbours; 0 where there is no mutual match
    partner: np.ndarray  # the flat index of the nearest patch in the reference

    @property
    def scores(self) -> np.ndarray:
        """About 0.2 for unrelated streets, and from 0.5 up for the same one."""
        return np.sqrt(self.support.mean(axis=(1, 2)))

    @property
    def regions(self) -> np.ndarray:
        """For each reference, the part of the query that matches: left, top, right and bottom, from 0 to 1."""
        ends, strong = [], self.support**2 + 1e-9
        for weights in (strong.sum(axis=1), strong.sum(axis=2)):
            steps, shares = (np.arange(weights.shape[1]) + 0.5) / weights.shape[1], weights / weights.sum(1)[:, None]
            middle = shares @ steps
            reach = REGION_DEVIATIONS * np.sqrt(np.maximum(shares @ steps**2 - middle**2, 0))
            ends.append(np.clip([middle - reach, middle + reach], 0, 1))
        return np.transpose(ends, (2, 1, 0)).reshape(-1, 4)

    def best_pairs(self, reference: int, grid: tuple[int, ...], most: int) -> np.ndarray:
        """Rows of x and y in the query, then in that reference, from 0 to 1. `grid` is the reference's."""

        def centres(patches: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
            return ((np.column_stack(np.unravel_index(patches, shape)) + 0.5) / shape)[:, ::-1]

        support = self.support[reference]
        best = np.argsort(-support, axis=None)[: min(most, np.count_nonzero(support))]
        return np.hstack([centres(best, support.shape), centres(self.partner[reference].flat[best], grid)])


def match_patches(
    query: np.ndarray, references: Sequence[np.ndarray], ignored: np.ndarray | None = None
) -> PatchMatches:
    rows, columns, width = query.shape
    codes = _padded(query)
    own = np.arange(len(codes))
    similarity = np.zeros((len(references), len(codes)), np.float32)
    partner = np.zeros(similarity.shape, np.int32)
    for number, reference in enumerate(references):
        distances = _hamming(codes, _padded(reference))
        nearest = partner[number] = distances.argmin(axis=1)
        best = distances[own, nearest]
        similarity[number] = np.where(best <= distances.min(axis=0)[nearest], 1 - best / (4 * width), 0)
    if ignored is not None:
        similarity[:, ignored.ravel()] = 0
    shape = (len(references), rows, columns)
    reference_columns = np.array([reference.shape[1] for reference in references], np.int32)[:, None]
    shift = np.subtract(np.divmod(partner, reference_columns), np.array(np.divmod(own, columns))[:, None])
    shift[:, similarity <= 0] = UNMATCHED
    agreeing = _agreeing_neighbours(shift.astype(np.int16).reshape(2, *shape))
    return PatchMatches(np.maximum(similarity, 0).reshape(shape) * agreeing, partner.reshape(shape))


def static_patches(frames: Sequence[np.ndarray]) -> np.ndarray:
    """What does not move in a video (a bonnet, a logo, a timestamp) matches everywhere, so it proves nothing."""
    signs = np.unpackbits(np.stack(frames), axis=-1)
    # Frames count as far as they differ from the one before, so that a red light does not fix the street to the camera.
    change = np.median((signs != np.roll(signs, 1, axis=0)).mean(axis=-1), axis=(1, 2))
    weights = (change**4 + 1e-12).astype(np.float32)
    mean_sign = 2 * np.tensordot(weights / weights.sum(), signs, 1) - 1
    static = (mean_sign**2).mean(axis=-1) > STATIC_AGREEMENT
    camera_moved = static.mean() < 0.8
    return static & camera_moved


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


def _agreeing_neighbours(shift: np.ndarray) -> np.ndarray:
    rows, columns = shift.shape[2:]
    padded = np.pad(shift, ((0, 0), (0, 0), (2, 2), (2, 2)), constant_values=UNMATCHED)
    count = np.zeros(shift.shape[1:], np.uint8)
    for dy, dx in NEIGHBOURS:
        close = np.abs(padded[..., 2 + dy : 2 + dy + rows, 2 + dx : 2 + dx + columns] - shift) <= 1
        count += close[0] & close[1]
    return count
