"""What anyone sees of an answer. These fields are the JSON of the API and of the command line."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from routes.answer import SkylinePair

Outcome = Literal["found", "not_found"]


@dataclass(frozen=True)
class TrackPoint:
    t: float
    lat: float
    lon: float
    error_m: int | None
    heading_deg: int | None
    journey: int
    frame_id: int | None


@dataclass(frozen=True)
class Lead:
    """A spot on a route, or a place, that is worth a person's look and is no answer."""

    lat: float
    lon: float
    confidence: float
    t: float | None = None
    route: str | None = None
    route_id: int | None = None
    frame_id: int | None = None
    place: str | None = None
    place_id: int | None = None
    view_id: int | None = None


@dataclass(frozen=True)
class Segment:
    """A stretch on one route. It ends on the sample that the next begins with, if no gap lies between them."""

    route: str
    route_id: int
    view: str
    journey: int
    start_t: float
    end_t: float
    confidence: float
    first_sample: int
    last_sample: int


@dataclass(frozen=True)
class PassedPlace:
    place: str
    place_id: int
    t: float


@dataclass(frozen=True)
class VideoResult:
    status: Outcome
    duration_s: float
    distance_m: int
    track: list[TrackPoint]
    segments: list[Segment]
    leads: list[Lead]
    places: list[PassedPlace]
    mirrored: bool
    turned_deg: int
    framed: bool
    evidence: str
    skylines: SkylinePair | None
    withdrawn: bool
    notes: list[str]

    def track_of(self, segment: Segment) -> list[TrackPoint]:
        return self.track[segment.first_sample : segment.last_sample + 1]


@dataclass(frozen=True)
class NamedPlace:
    place: str
    place_id: int
    confidence: float
    view_id: int
    points: list[list[float]]


@dataclass(frozen=True)
class ListedPlace:
    place: str
    place_id: int
    score: float


@dataclass(frozen=True)
class OnRoute:
    lat: float
    lon: float
    route: str
    route_id: int
    error_m: int | None
    heading_deg: int | None
    confidence: float
    frame_id: int | None


@dataclass(frozen=True)
class PhotoResult:
    status: Outcome
    place: str | None
    confidence: float
    places: list[NamedPlace]
    candidates: list[ListedPlace]
    on_route: OnRoute | None
    leads: list[Lead]
    yaw_deg: float | None
    withdrawn: bool
    notes: list[str]


Result = VideoResult | PhotoResult


def as_json(result: Result) -> dict[str, Any]:
    return msgspec.to_builtins(result)
