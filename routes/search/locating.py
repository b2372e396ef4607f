"""Which route a video took."""

from collections.abc import Iterable
from pathlib import Path

from geoplace.foundation.errors import GeoPlaceError, OutdatedIndexError
from geoplace.foundation.progress import Progress, silent
from geoplace.media.video import Video, open_video
from routes.answer import RouteAnswer, SkylinePair
from routes.localization.alignment import Journey
from routes.models import Sequence, Skyline
from routes.search import by_appearance, by_skyline, encoders
from routes.search.placing import samples_of


def has_routes() -> bool:
    return Sequence.objects.filter(draft=None).exists()


def locate(path: Path, progress: Progress = silent, *, method: str = "auto", pictures: bool = False) -> RouteAnswer:
    """No-go areas play no part here. With `pictures`, an answer found by skyline carries the two THIs."""
    video = open_video(path)
    if not has_routes():
        raise GeoPlaceError("The catalogue has no routes yet. A curator must add one first.")
    has_skylines = Skyline.objects.filter(sequence__draft=None).exists()
    if method == "auto":
        if encoders.live_encoder() is None:
            raise OutdatedIndexError
        verified, is_silhouette = by_appearance.journeys(video, progress)
        # The skyline costs a full decode, and adds to the default only where the façades are too dark to see.
        if verified or not (is_silhouette and has_skylines):
            return _answer(video, "appearance", verified)
    elif not has_skylines:
        raise GeoPlaceError("No route has a skyline image; each route's notes say why. Use the default method.")
    try:
        image = by_skyline.height_image(video, progress)
    except by_skyline.NoSkylineError as reason:
        return _answer(video, "thi", [], str(reason))
    progress("Matching the skyline", 1)
    verified = by_skyline.journeys(image)
    skylines = by_skyline.side_by_side(image, verified) if pictures and verified else None
    return _answer(video, "thi", verified, skylines=skylines)


def _answer(
    video: Video,
    method: str,
    verified: Iterable[tuple[Journey, float]],
    *notes: str,
    skylines: SkylinePair | None = None,
) -> RouteAnswer:
    return RouteAnswer(round(video.duration_s, 2), method, list(samples_of(verified)), [*video.notes, *notes], skylines)
