"""Where a video or a street photo was taken: whole, and by row numbers, so that it can be stored as it is."""

from dataclasses import KW_ONLY, dataclass, field


@dataclass(frozen=True)
class MatchedFrame:
    """The reference frame that is the evidence for a position, and where it was itself taken."""

    id: int
    lat: float
    lon: float


@dataclass(frozen=True)
class Spot:
    """A position on a route."""

    lat: float
    lon: float
    route_id: int
    view: str
    confidence: float
    frame: MatchedFrame | None
    _: KW_ONLY
    # Answers stored before these were measured have none.
    error_m: int | None = None
    heading_deg: int | None = None


@dataclass(frozen=True)
class Sample(Spot):
    t: float  # seconds into the video
    journey: int  # the samples of one are an unbroken line


@dataclass(frozen=True)
class SkylinePair:
    """The matching parts of two THIs, as data addresses."""

    query: str
    reference: str


@dataclass(frozen=True)
class RouteAnswer:
    duration_s: float
    method: str  # "appearance" or "thi"
    samples: list[Sample]
    notes: list[str]
    skylines: SkylinePair | None = None
    leads: list[Sample] = field(default_factory=list)  # best first
    # What was undone before the frames matched.
    mirrored: bool = False
    turned_deg: int = 0
    framed: bool = False
