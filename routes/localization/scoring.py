"""How well each frame of a stretch of video fits each candidate reference frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from geoplace.foundation.parallel import parallel_map
from geoplace.vision.patches import match_patches, static_patches
from routes.localization.alignment import Moment
from routes.localization.references import References


@dataclass(frozen=True)
class Scoring:
    trip_frames: int = 15  # to either side
    trip_share: float = 0.8
    candidates: int = 96
    patch_matched: int = 24
    patch_matched_alone: int = 6  # the best by themselves, whatever the frames around them say
    patch_matched_elsewhere: int = 6
    elsewhere_m: float = 60.0
    patch_deviation: float = 0.1
    # What unrelated streets score at the least. It stands in where the catalogue is too small to tell.
    least_background: float = 0.2
    patch_share: float = 0.35


SCORING = Scoring()
PATCH_SCORE, BACKGROUND, RIVAL = range(3)  # the columns of a moment's evidence


def remove_trip(similarity: np.ndarray, references: References) -> np.ndarray:
    """Take off what a whole trip shares (weather, camera, kind of street), then z-score each query frame."""
    steps = np.arange(len(similarity))
    similarity = similarity - SCORING.trip_share * _neighbourhood_mean(similarity, steps)
    keys = references.sequence.astype(np.int64) * 2**32 + references.number
    similarity = similarity - SCORING.trip_share * _neighbourhood_mean(similarity.T, keys).T
    return (similarity - similarity.mean(axis=1, keepdims=True)) / (similarity.std(axis=1, keepdims=True) + 1e-9)


def sequence_support(scores: np.ndarray, references: References, decay: float = 0.85) -> np.ndarray:
    """Each score plus those of the best steady run that leads to it and away from it. Only a guide to shortlists."""
    columns = np.arange(scores.shape[1])
    support = scores.copy()
    for direction in (1, -1):
        steps = np.arange(-3, 7)[:, None]
        origins = np.clip(columns - direction * steps, 0, len(columns) - 1)
        allowed = (references.sequence[origins] == references.sequence) & ((steps >= 0) | references.two_way)
        cost = np.where(allowed, np.where(steps == 0, 1.0, 0.3 * np.abs(steps - 1)), np.inf)
        carried = np.zeros(len(columns))
        for row in range(len(scores))[::direction]:
            support[row] += carried
            carried = decay * np.maximum(((carried + scores[row])[origins] - cost).max(axis=0), 0)
    return support


def score_moments(
    times_s: Sequence[float],
    details: Sequence[np.ndarray],
    similarity: np.ndarray,
    references: References,
    load_details: Callable[[References], list[np.ndarray]],
) -> list[Moment]:
    z_scores = remove_trip(similarity, references)
    support = sequence_support(z_scores, references)
    shortlists = [_shortlist(*rows, references) for rows in zip(support, similarity, strict=True)]
    needed = np.unique(np.concatenate(shortlists))
    loaded = dict(zip(needed.tolist(), load_details(references[needed]), strict=True))
    static = static_patches(details)

    def moment(row: int) -> Moment:
        matched = shortlists[row]
        scores = match_patches(details[row], [loaded[column] for column in matched], static).scores
        # Candidates that look like nothing at all must not make a mere look-alike stand out.
        alike = scores[scores > SCORING.least_background]
        background = float(np.quantile(alike, 0.35)) if len(alike) else SCORING.least_background
        far = cdist(references.xyz[matched], references.xyz[matched]) > SCORING.elsewhere_m
        evidence = np.zeros((len(references), 3), np.float32)
        evidence[:, BACKGROUND] = background
        evidence[matched, PATCH_SCORE] = scores
        evidence[matched, RIVAL] = np.where(far, scores, SCORING.least_background).max(axis=1)
        patch_z = np.full(len(references), -0.5)
        patch_z[matched] = (scores - background) / SCORING.patch_deviation
        rewards = (1 - SCORING.patch_share) * z_scores[row] + SCORING.patch_share * patch_z
        kept = np.union1d(matched, np.argsort(-support[row])[: SCORING.candidates])
        return Moment(times_s[row], references[kept], rewards[kept].astype(np.float32), evidence[kept])

    return list(parallel_map(moment, range(len(times_s))))


def _shortlist(support: np.ndarray, similarity: np.ndarray, references: References) -> np.ndarray:
    ranked = np.argsort(-support)
    far = np.linalg.norm(references.xyz - references.xyz[ranked[0]], axis=1) > SCORING.elsewhere_m
    alone = np.argsort(-similarity)
    chosen = [
        ranked[: SCORING.patch_matched],
        alone[: SCORING.patch_matched_alone],
        alone[far[alone]][: SCORING.patch_matched_elsewhere],
    ]
    return np.unique(np.concatenate(chosen))


def _neighbourhood_mean(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows whose sorted keys lie within a trip's reach of its own."""
    start = np.searchsorted(keys, keys - SCORING.trip_frames)
    stop = np.searchsorted(keys, keys + SCORING.trip_frames, side="right")
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    return (sums[stop] - sums[start]) / (stop - start)[:, None]
