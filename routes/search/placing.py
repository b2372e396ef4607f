"""From positions along sequences to the samples of an answer, each with its route and its reference frame."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from geoplace.core import database
from geoplace.foundation import choice, geo
from geoplace.foundation.errors import CatalogueChangedError
from routes.answer import MatchedFrame, Sample
from routes.localization import smoothing
from routes.localization.references import References
from routes.localization.verdict import Placement

FRAME_REACH_M = 50.0  # a row of a THI lies between frames


class FrameRow(NamedTuple):
    along_m: float
    route_id: int
    view: str
    heading_deg: float
    id: int
    lat: float
    lon: float


def samples_of(placements: Iterable[Placement]) -> Iterator[Sample]:
    for number, placement in enumerate(placements):
        known_s, times_s = placement.journey.times_s, smoothing.sample_times_s(placement.journey)
        moments = np.rint(np.interp(times_s, known_s, np.arange(len(known_s)))).astype(int)
        positions = np.round(geo.to_lat_lon(geo.interpolate(times_s, known_s, placement.xyz)), 7).T.tolist()
        frames = _frames_at(placement.journey.references[moments])
        for time_s, moment, (lat, lon), frame in zip(times_s.tolist(), moments, positions, frames, strict=True):
            yield Sample(
                lat,
                lon,
                frame.route_id,
                frame.view,
                choice.stated(placement.confidence),
                MatchedFrame(frame.id, frame.lat, frame.lon),
                time_s,
                number,
                error_m=round(float(placement.error_m[moment])),
                heading_deg=round(frame.heading_deg - float(placement.turn_deg[moment])) % 360,
            )


def _frames_at(matched: References) -> list[FrameRow]:
    found: dict[int, FrameRow] = {}
    for sequence in np.unique(matched.sequence).tolist():
        own = np.flatnonzero(matched.sequence == sequence)
        along_m = matched.along_m[own]
        frames = database.rows(
            """SELECT along_m, route_id, view, heading_deg, frame.id, ST_Y(position), ST_X(position)
            FROM routes_frame AS frame JOIN routes_sequence ON routes_sequence.id = sequence_id
            WHERE sequence_id = %s AND along_m BETWEEN %s AND %s""",
            [sequence, float(along_m.min() - FRAME_REACH_M), float(along_m.max() + FRAME_REACH_M)],
        )
        if not frames:
            raise CatalogueChangedError
        nearest = KDTree([frame[:1] for frame in frames]).query(along_m[:, None])[1]
        found |= {number: FrameRow(*frames[row]) for number, row in zip(own.tolist(), nearest, strict=True)}
    return [found[number] for number in range(len(matched))]
