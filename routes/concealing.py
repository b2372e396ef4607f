"""Take out of an answer whatever lies in a no-go area."""

from itertools import groupby
from typing import Any

import numpy as np
import shapely

from geoplace import geo
from geoplace.privacy.models import NoGoArea
from places.passing import places_passed


def conceal(answer: dict[str, Any]) -> dict[str, Any]:
    """A journey through an area becomes two, with nothing between them."""
    track = answer["track"]
    points = np.array([(sample["lon"], sample["lat"]) for sample in track])
    if not track or (areas := NoGoArea.union_near(shapely.multipoints(points))).is_empty:
        return answer
    shapely.prepare(areas)
    inside = shapely.intersects_xy(areas, *points.T)
    is_step = np.diff([sample["journey"] for sample in track]) == 0
    crosses = shapely.intersects(areas, shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1)))
    pieces = np.concatenate([[0], np.cumsum(~is_step | crosses)]).tolist()
    kept, segments, distance_m = [], [], 0.0
    for piece, numbers in groupby(np.flatnonzero(~inside), key=lambda number: pieces[number]):
        samples = [track[number] for number in numbers]
        first_s, last_s = samples[0]["t"], samples[-1]["t"]
        own = [
            segment
            | {"journey": piece, "start_t": max(segment["start_t"], first_s), "end_t": min(segment["end_t"], last_s)}
            for segment in answer["segments"]
            if segment["journey"] == samples[0]["journey"]
            and segment["start_t"] <= last_s
            and segment["end_t"] >= first_s
        ]
        kept += [sample | {"journey": piece} for sample in samples]
        segments += own
        distance_m += geo.steps_m(geo.to_xyz([s["lat"] for s in samples], [s["lon"] for s in samples])).sum()
    rest = {key: value for key, value in answer.items() if key != "skylines" or not inside.any()}
    status = "found" if segments else "not_found"
    return rest | {
        "status": status,
        "track": kept,
        "segments": segments,
        "distance_m": round(distance_m),
        "places": places_passed(kept),
    }
