"""A building that fills only part of a photo scores low for the rest. Judge that part again, by itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from places.recognition.ranking import Candidate, Verdict


@dataclass(frozen=True)
class CloserLook:
    candidates: int = 2
    largest_area: float = 0.7
    least_side_px: int = 160
    most_overlap: float = 0.6  # with a place that is named already
    # The part was chosen for looking alike, so it must prove more than a whole photo.
    least_confidence: float = 0.85


CLOSER_LOOK = CloserLook()


def look_closer(image: np.ndarray, verdict: Verdict, judge: Callable[[np.ndarray], Verdict]) -> Verdict:
    size = np.array(image.shape[1::-1])
    for candidate in verdict.ranked[: CLOSER_LOOK.candidates]:
        if candidate.region.area > CLOSER_LOOK.largest_area:
            break
        low, high = (np.reshape(candidate.region.bounds, (2, 2)) * size).round().astype(int)
        if min(high - low) < CLOSER_LOOK.least_side_px or any(_overlap(candidate, c) for c, _ in verdict.shown):
            continue
        closer = judge(image[low[1] : high[1], low[0] : high[0]])
        best = closer.ranked[0]
        if best.place_id == candidate.place_id and closer.confidence >= CLOSER_LOOK.least_confidence:
            for pairs in (best.inliers, best.patch_pairs):
                pairs[:, :2] = (low + pairs[:, :2] * (high - low)) / size
            best.region = candidate.region
            verdict = replace(verdict if verdict.shown else closer, shown=[*verdict.shown, (best, closer.confidence)])
    return verdict


def _overlap(first: Candidate, second: Candidate) -> bool:
    return first.region.intersection(second.region).area > CLOSER_LOOK.most_overlap * first.region.area
