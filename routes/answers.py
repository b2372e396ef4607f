"""Verified journeys as the answer that every interface gives."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from geoplace import geo
from geoplace.media.video import Video
from places.passing import places_passed
from routes import models
from routes.concealing import conceal
from routes.localization import track
from routes.localization.alignment import Journey


def route_answer(
    video: Video, verified: Sequence[tuple[Journey, float]], method: str, *notes: str, **extras: Any
) -> dict[str, Any]:
    used = {int(sequence) for journey, _ in verified for sequence in journey.references.sequence}
    sequences = models.Sequence.objects.select_related("route").only("view", "route__name").in_bulk(used)
    samples, segments, distance_m = [], [], 0.0
    for number, (journey, confidence) in enumerate(verified):
        if not set(journey.references.sequence.tolist()) <= set(sequences):
            continue  # its route was deleted meanwhile
        times_s = track.sample_times_s(journey)
        xyz = track.positions_at(journey, times_s)
        distance_m += float(geo.steps_m(xyz).sum())
        matched = journey.references[np.rint(np.interp(times_s, journey.times_s, np.arange(len(journey)))).astype(int)]
        columns = (times_s, *np.round(geo.to_lat_lon(xyz), 7), matched.sequence, matched.along_m.round().astype(int))
        for values in zip(*(column.tolist() for column in columns), strict=True):
            samples.append(dict(zip(("t", "lat", "lon", "sequence", "along_m"), values, strict=True), journey=number))
        for sequence_id, run in groupby(range(len(journey)), key=lambda step: int(journey.references.sequence[step])):
            steps, sequence = list(run), sequences[sequence_id]
            segments.append(
                {
                    "route": sequence.route.name,
                    "route_id": sequence.route_id,
                    "view": sequence.view,
                    "journey": number,
                    "start_t": round(float(journey.times_s[steps[0]]), 2),
                    "end_t": round(float(journey.times_s[min(steps[-1] + 1, len(journey) - 1)]), 2),
                    "confidence": round(confidence, 3),
                }
            )
    answer = {
        "status": "found" if segments else "not_found",
        "duration_s": round(video.duration_s, 2),
        "distance_m": round(distance_m),
        "track": samples,
        "segments": segments,
        "places": places_passed(samples),
        "evidence": method,
        "notes": [*video.notes, *notes],
    }
    return conceal(answer | extras)
