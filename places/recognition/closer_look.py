"""Second looks at a photo: without a stamp that it shares with a view, and at a building that fills only part of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from geoplace.vision import overlays
from places.recognition.ranking import Candidate, Verdict

CANDIDATES = 3
LARGEST_AREA = 0.7
LEAST_SIDE_PX = 160
MOST_OVERLAP = 0.6  # with a place that is named already
STAMPED_PLACES = 3  # a stamp on this many is something that the catalogue's views have in common

Finder = Callable[[np.ndarray], list[Candidate]]
Judge = Callable[[list[Candidate], int], Verdict]  # takes how many tries its verdict must pay for


def look_closely(image: np.ndarray, find: Finder, judge: Judge) -> Verdict:
    candidates = find(image)
    if (stamp := overlays.stamp_mask(image, np.vstack([each.printed for each in candidates]))) is not None:
        image = overlays.painted_over(image, stamp)
        candidates = _unstamped(find(image), candidates)
    verdict, size = judge(candidates, 1), np.array(image.shape[1::-1])
    for candidate in verdict.ranked[:CANDIDATES]:
        if any(each.region.area > LARGEST_AREA for each in verdict.shown):
            break
        low, high = (np.reshape(candidate.region.bounds, (2, 2)) * size).round().astype(int)
        is_part = candidate.region.area <= LARGEST_AREA and min(high - low) >= LEAST_SIDE_PX
        if not is_part or any(_overlap(candidate, other) for other in verdict.shown):
            continue
        closer = judge(find(image[low[1] : high[1], low[0] : high[0]]), CANDIDATES)
        if closer.shown and (best := closer.shown[0]).place_id == candidate.place_id:
            for pairs in (best.inliers, best.patch_pairs):
                pairs[:, :2] = (low + pairs[:, :2] * (high - low)) / size
            best.region = candidate.region
            verdict = replace(verdict if verdict.shown else closer, shown=[*verdict.shown, best])
    return verdict


def _unstamped(painted: list[Candidate], stamped: list[Candidate]) -> list[Candidate]:
    """What views have in common is taken off anyway, and paint costs some likeness. Then both looks count."""
    if sum(len(each.printed) > 0 for each in stamped) < STAMPED_PLACES:
        return painted
    earlier = {each.place_id: each for each in stamped}
    pairs = ((each, earlier.get(each.place_id, each)) for each in painted)
    return [replace(a, score=(a.score + b.score) / 2, log_odds=(a.log_odds + b.log_odds) / 2) for a, b in pairs]


def _overlap(first: Candidate, second: Candidate) -> bool:
    shared = first.region.intersection(second.region).area
    return first.place_id == second.place_id or shared > MOST_OVERLAP * first.region.area
