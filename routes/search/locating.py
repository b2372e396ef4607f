"""Which route a video took."""

from dataclasses import replace
from pathlib import Path

from geoplace.foundation.errors import GeoPlaceError, OutdatedIndexError
from geoplace.foundation.progress import Progress, silent
from geoplace.foundation.vicinity import Vicinity
from geoplace.media.video import Video, open_video
from routes.answer import RouteAnswer
from routes.localization.verdict import Placement
from routes.models import Sequence, Skyline
from routes.search import by_appearance, by_skyline, encoders
from routes.search.placing import samples_of


def has_routes() -> bool:
    return Sequence.objects.filter(draft=None).exists()


def locate(
    path: Path,
    progress: Progress = silent,
    *,
    method: str = "auto",
    near: Vicinity | None = None,
    pictures: bool = False,
) -> RouteAnswer:
    """No-go areas play no part here. With `pictures`, an answer found by skyline carries the two THIs."""
    video = open_video(path)
    if not has_routes():
        raise GeoPlaceError("The catalogue has no routes yet. A curator must add one first.")
    has_skylines = Skyline.objects.filter(sequence__draft=None).exists()
    if method == "thi":
        if not has_skylines:
            raise GeoPlaceError("No route has a skyline image; each route's notes say why. Use the default method.")
        return _by_skyline(video, progress, pictures)
    if encoders.live_encoder() is None:
        raise OutdatedIndexError
    finding = by_appearance.find(video, progress, near)
    answer = replace(
        _answer(video, "appearance", finding.verdict.placed),
        leads=list(samples_of(finding.verdict.leads)),
        mirrored=finding.orientation.mirrored,
        turned_deg=finding.orientation.turned_deg,
        framed=finding.was_framed,
    )
    # The skyline costs a full decode, and adds to the default only where the façades are too dark to see.
    if answer.samples or not (finding.is_silhouette and has_skylines):
        return answer
    fallback = _by_skyline(video, progress, pictures)
    return fallback if fallback.samples else replace(answer, notes=fallback.notes)


def _by_skyline(video: Video, progress: Progress, pictures: bool) -> RouteAnswer:
    try:
        image = by_skyline.height_image(video, progress)
    except by_skyline.NoSkylineError as reason:
        return _answer(video, "thi", [], str(reason))
    progress("Matching the skyline", 1)
    placed = by_skyline.placements(image)
    skylines = by_skyline.side_by_side(image, placed) if pictures and placed else None
    return replace(_answer(video, "thi", placed), skylines=skylines)


def _answer(video: Video, method: str, placed: list[Placement], *notes: str) -> RouteAnswer:
    return RouteAnswer(round(video.duration_s, 2), method, list(samples_of(placed)), [*video.notes, *notes])
