"""Which route a video took."""

from pathlib import Path
from typing import Any

from geoplace.errors import GeoPlaceError
from geoplace.media.video import open_video
from geoplace.progress import Progress, silent
from routes import answers, by_appearance, by_skyline
from routes.models import Route, Sequence, Skyline


def locate(path: Path, progress: Progress = silent, *, method: str = "auto", pictures: bool = False) -> dict[str, Any]:
    """With `pictures`, an answer found by skyline carries the two THIs."""
    video = open_video(path)
    if not Route.objects.filter(searchable=True).exists():
        raise GeoPlaceError("The catalogue has no routes yet. A curator must add one first.")
    has_skylines = Skyline.objects.filter(sequence__state=Sequence.State.LIVE).exists()
    if method == "auto":
        verified, is_silhouette = by_appearance.journeys(video, progress)
        # The skyline costs a full decode, and adds to the default only where the façades are too dark to see.
        if verified or not (is_silhouette and has_skylines):
            return answers.route_answer(video, verified, "appearance")
    elif not has_skylines:
        raise GeoPlaceError("No route has a skyline image; each route's notes say why. Use the default method.")
    try:
        image = by_skyline.height_image(video, progress)
    except by_skyline.NoSkylineError as reason:
        return answers.route_answer(video, [], "thi", str(reason))
    progress("Matching the skyline", 1)
    verified = by_skyline.journeys(image)
    shown = {"skylines": by_skyline.side_by_side(image, verified)} if pictures and verified else {}
    return answers.route_answer(video, verified, "thi", **shown)
