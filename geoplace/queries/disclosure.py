"""The one way from an answer to a result: today's names, no-go areas, hidden places and deletions are applied."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import overload

import numpy as np
import shapely

from geoplace.core import database
from geoplace.core.privacy.models import NoGoArea
from geoplace.foundation import geo
from geoplace.foundation.choice import MOST_LEADS
from geoplace.queries import results
from geoplace.queries.answer import Answer, PhotoAnswer
from geoplace.queries.results import Lead, PhotoResult, Result, Segment, TrackPoint, VideoResult
from places.answer import Sighting
from places.models import Place
from places.search.passing import places_passed
from routes.answer import RouteAnswer, Sample, Spot
from routes.models import Route

WITHDRAWN = "A {} that this result rested on has been deleted from the catalogue, so its part is withdrawn."


@overload
def disclose(answer: RouteAnswer) -> VideoResult: ...
@overload
def disclose(answer: PhotoAnswer) -> PhotoResult: ...
def disclose(answer: Answer) -> Result:
    with database.snapshot():
        return _video_result(answer) if isinstance(answer, RouteAnswer) else _photo_result(answer)


@dataclass(frozen=True)
class Entries:
    """What has become of some places or routes."""

    names: dict[int, str]  # of those that may be shown
    deleted: set[int]

    @classmethod
    def today(cls, model: type[Place | Route], numbers: Iterable[int]) -> "Entries":
        wanted = set(numbers)
        rows = list(model.objects.filter(pk__in=wanted).values_list("pk", "name", "searchable"))
        return cls({pk: name for pk, name, searchable in rows if searchable}, wanted - {row[0] for row in rows})


class Screen:
    """Which of some spots, and of their frames, may be shown."""

    def __init__(self, spots: Sequence[Spot]) -> None:
        self.routes = Entries.today(Route, (spot.route_id for spot in spots))
        points = [(at.lon, at.lat) for spot in spots for at in (spot, spot.frame) if at]
        self.areas = NoGoArea.union_near(shapely.multipoints(points)) if points else shapely.Polygon()
        shapely.prepare(self.areas)

    def shows(self, spot: Spot) -> bool:
        return spot.route_id in self.routes.names and not shapely.intersects_xy(self.areas, spot.lon, spot.lat)

    def frame_id(self, spot: Spot) -> int | None:
        frame = spot.frame
        return frame.id if frame and not shapely.intersects_xy(self.areas, frame.lon, frame.lat) else None

    def parts(self, first: Spot, second: Spot) -> bool:
        step = [(first.lon, first.lat), (second.lon, second.lat)]
        return not self.areas.is_empty and self.areas.intersects(shapely.LineString(step))


def _video_result(answer: RouteAnswer) -> VideoResult:
    screen = Screen(answer.samples)
    journeys = _shown_journeys(answer.samples, screen)
    track: list[TrackPoint] = []
    segments: list[Segment] = []
    for number, samples in enumerate(journeys):
        segments += _segments(samples, number, len(track), screen.routes.names)
        track += [
            TrackPoint(each.t, each.lat, each.lon, each.error_m, each.heading_deg, number, screen.frame_id(each))
            for each in samples
        ]
    lines = (geo.to_xyz([each.lat for each in samples], [each.lon for each in samples]) for samples in journeys)
    passed = places_passed([(point.t, point.lat, point.lon) for point in track])
    # The route's THI cannot be cut, so it is shown only with all that it is the evidence for.
    is_whole = len(track) == len(answer.samples) and len(journeys) == len({each.journey for each in answer.samples})
    leads = _route_leads(answer.leads)[:MOST_LEADS]
    # That something was undone tells that the video matched somewhere, so it is said only of a track that is shown.
    undone = answer if track else RouteAnswer(answer.duration_s, answer.method, [], [])
    return VideoResult(
        status="found" if track else "not_found",
        duration_s=answer.duration_s,
        distance_m=round(sum(float(np.sum(geo.steps_m(xyz))) for xyz in lines)),
        track=track,
        segments=segments,
        leads=leads,
        places=[results.PassedPlace(name, pk, time_s) for time_s, pk, name in passed],
        mirrored=undone.mirrored,
        turned_deg=undone.turned_deg,
        framed=undone.framed,
        evidence=answer.method,
        skylines=answer.skylines if is_whole else None,
        withdrawn=bool(screen.routes.deleted),
        notes=[*answer.notes, *_what_was_undone(undone), *[WITHDRAWN.format("route")] * bool(screen.routes.deleted)],
    )


def _what_was_undone(answer: RouteAnswer) -> list[str]:
    notes = {
        "The video is mirrored; it was compared the right way round.": answer.mirrored,
        f"The video is turned by {answer.turned_deg}° clockwise; it was compared upright.": answer.turned_deg,
        "The picture has bars or a banner around it; they were left out.": answer.framed,
    }
    return [note for note, applies in notes.items() if applies]


def _route_leads(spots: Sequence[Spot]) -> list[Lead]:
    screen = Screen(spots)
    return [
        Lead(
            spot.lat,
            spot.lon,
            spot.confidence,
            t=getattr(spot, "t", None),
            route=screen.routes.names[spot.route_id],
            route_id=spot.route_id,
            frame_id=screen.frame_id(spot),
        )
        for spot in spots
        if screen.shows(spot)
    ]


def _place_leads(sightings: Sequence[Sighting]) -> list[Lead]:
    shown = Place.objects.filter(searchable=True).only("name", "centre").in_bulk([each.place_id for each in sightings])
    return [
        Lead(place.centre.y, place.centre.x, each.confidence, place=place.name, place_id=place.pk, view_id=each.view_id)
        for each in sightings
        if (place := shown.get(each.place_id))
    ]


def _shown_journeys(samples: Sequence[Sample], screen: Screen) -> list[list[Sample]]:
    """A journey through an area, or over a deleted route, becomes two, with nothing between them."""
    journeys: list[list[Sample]] = []
    last = None
    for sample in samples:
        if not screen.shows(sample):
            last = None
            continue
        if last is None or last.journey != sample.journey or screen.parts(last, sample):
            journeys.append([])
        journeys[-1].append(last := sample)
    return journeys


def _segments(samples: Sequence[Sample], journey: int, offset: int, names: dict[int, str]) -> Iterator[Segment]:
    first = 0
    for (route_id, view), run in groupby(samples, key=lambda sample: (sample.route_id, sample.view)):
        following = first + len(list(run))
        start, last = samples[first], min(following, len(samples) - 1)
        yield Segment(
            names[route_id],
            route_id,
            view,
            journey,
            start.t,
            samples[last].t,
            start.confidence,
            offset + first,
            offset + last,
        )
        first = following


def _photo_result(answer: PhotoAnswer) -> PhotoResult:
    sightings, ranking, spot = answer.places.sightings, answer.places.ranking, answer.on_route
    places = Entries.today(Place, [*(each.place_id for each in sightings), *(each.place_id for each in ranking)])
    names, screen = places.names, Screen([spot] if spot else [])
    named = [results.NamedPlace(names[each.place_id], **vars(each)) for each in sightings if each.place_id in names]
    listed = [results.ListedPlace(names[each.place_id], **vars(each)) for each in ranking if each.place_id in names]
    on_route = None
    if spot and screen.shows(spot):
        route = screen.routes.names[spot.route_id]
        on_route = results.OnRoute(
            spot.lat,
            spot.lon,
            route,
            spot.route_id,
            spot.error_m,
            spot.heading_deg,
            spot.confidence,
            screen.frame_id(spot),
        )
    leads = [*_place_leads(answer.places.leads), *_route_leads(answer.route_leads)]
    # The confidence in a place that is not shown would tell that it is there.
    leader_is_shown = bool(ranking) and ranking[0].place_id in names
    gone = {"place": any(each.place_id in places.deleted for each in sightings), "route": bool(screen.routes.deleted)}
    return PhotoResult(
        status="found" if named else "not_found",
        place=named[0].place if named else None,
        confidence=named[0].confidence if named else answer.places.confidence if leader_is_shown else 0.0,
        places=named,
        candidates=listed[: answer.top],
        on_route=on_route,
        leads=sorted(leads, key=lambda lead: -lead.confidence)[:MOST_LEADS],
        yaw_deg=answer.places.yaw_deg if named else None,
        withdrawn=any(gone.values()),
        notes=[WITHDRAWN.format(kind) for kind in gone if gone[kind]],
    )
