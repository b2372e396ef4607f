"""Which places a photo shows: whole, and by row numbers, so that it can be stored as it is."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sighting:
    """A place that the photo is taken to show, with the evidence."""

    place_id: int
    confidence: float
    view_id: int
    points: list[list[float]]  # x and y in the photo, then in the view, from 0 to 1


@dataclass(frozen=True)
class PlaceScore:
    place_id: int
    score: float


@dataclass(frozen=True)
class PlaceAnswer:
    sightings: list[Sighting] = field(default_factory=list)
    ranking: list[PlaceScore] = field(default_factory=list)  # best first
    confidence: float = 0.0  # in the first of the ranking
    yaw_deg: float | None = None  # the part of a panorama that was judged
    leads: list[Sighting] = field(default_factory=list)  # best first; only where none is named
