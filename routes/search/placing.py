"""From positions along sequences to the samples of an answer, each with its route and its reference frame."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial import KDTree

from geoplace.core import database
from geoplace.foundation import geo
from geoplace.foundation.errors import CatalogueChangedError
from routes.answer import MatchedFrame, Sample, Spot
from routes.localization import smoothing
from routes.localization.alignment import Journey
from routes.localization.references import References

FRAME_REACH_M = 50.0  # a row of a THI lies between frames


def samples_of(verified: Iterable[tuple[Journey, float]]) -> Iterator[Sample]:
    for number, (journey, confidence) in enumerate(verified):
        times_s = smoothing.sample_times_s(journey)
        matched = journey.references[np.rint(np.interp(times_s, journey.times_s, np.arange(len(journey)))).astype(int)]
        spots = spots_at(smoothing.positions_at(journey, times_s), matched, confidence)
        for time_s, spot in zip(times_s.tolist(), spots, strict=True):
            yield Sample(**vars(spot), t=time_s, journey=number)


def spots_at(xyz: np.ndarray, matched: References, confidence: float) -> list[Spot]:
    """One for each position. `matched` says where on which sequence its evidence is."""
    lat, lon = np.round(geo.to_lat_lon(xyz), 7).tolist()
    spots = {}
    for sequence in np.unique(matched.sequence).tolist():
        own = np.flatnonzero(matched.sequence == sequence)
        along_m = matched.along_m[own]
        frames = database.rows(
            """SELECT along_m, route_id, view, frame.id, ST_Y(position), ST_X(position)
            FROM routes_frame AS frame JOIN routes_sequence ON routes_sequence.id = sequence_id
            WHERE sequence_id = %s AND along_m BETWEEN %s AND %s""",
            [sequence, float(along_m.min() - FRAME_REACH_M), float(along_m.max() + FRAME_REACH_M)],
        )
        if not frames:
            raise CatalogueChangedError
        nearest = KDTree([frame[:1] for frame in frames]).query(along_m[:, None])[1]
        for number, row in zip(own.tolist(), nearest, strict=True):
            _, route_id, view, *frame = frames[row]
            spots[number] = Spot(lat[number], lon[number], route_id, view, round(confidence, 3), MatchedFrame(*frame))
    return [spots[number] for number in range(len(xyz))]
