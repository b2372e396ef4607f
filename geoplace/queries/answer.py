"""What a query stores: all that was found, whatever may be shown of it."""

from dataclasses import dataclass, field

from places.answer import PlaceAnswer
from routes.answer import RouteAnswer, Spot


@dataclass(frozen=True)
class PhotoAnswer:
    places: PlaceAnswer
    on_route: Spot | None
    top: int  # how many candidates were asked for
    route_leads: list[Spot] = field(default_factory=list)


Answer = RouteAnswer | PhotoAnswer
