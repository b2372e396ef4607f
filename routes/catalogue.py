"""Add routes. The command line, the admin and the API all come through here."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from geoplace import catalogue, storage
from geoplace.errors import GeoPlaceError
from geoplace.jobs import runner
from geoplace.media import drives, files
from routes import building
from routes.models import Recording, Route

SETTINGS = ("offset_s", "projection", "forward_deg", "rear_facing")


def add_route(route: Route, media: Sequence[Path], track: Path | None = None) -> tuple[Route, bool]:
    """Save a new route and queue its indexing. Returns it, and whether anything changed.

    Footage that is in the catalogue already is not added twice: its route takes the new track and settings.
    """
    route.name = catalogue.clean_name(route.name)
    with files.gathered(media) as gathered:
        footage, tracks = checked_files(route, gathered, track)
        digests = {path: storage.sha256(path) for path in (*footage, *tracks)}
        route.fingerprint = hashlib.sha256("".join(sorted(digests[path] for path in footage)).encode()).hexdigest()
        settings = {name: getattr(route, name) for name in SETTINGS}
        route = Route.objects.filter(fingerprint=route.fingerprint).first() or route
        known = set(route.recordings.values_list("sha256", flat=True)) if route.pk else set()
        if (
            route.searchable
            and known == set(digests.values())
            and all(getattr(route, n) == v for n, v in settings.items())
        ):
            return route, False
        added = [
            (Recording(route=route, sha256=digest), path) for path, digest in digests.items() if digest not in known
        ]
        with catalogue.storing(added):
            if route.pk:
                route.update(**settings)
                route.recordings.exclude(sha256__in=digests.values()).delete()
            else:
                route.save()
            Recording.objects.bulk_create(recording for recording, _ in added)
            rebuild(route)
    return route, True


def checked_files(route: Route, gathered: Sequence[Path], track: Path | None) -> tuple[list[Path], list[Path]]:
    """The footage and the tracks that belong to it, once it is clear that they make a route."""
    footage = files.of_kind(gathered, "video", "photo")
    if not footage and len(gathered) == 1:
        raise GeoPlaceError(f"{gathered[0].name} is not a video, a folder of photos or a ZIP of them.")
    if videos := files.of_kind(footage, "video"):
        footage = videos  # cameras keep thumbnails beside their videos
    tracks = [track] if track else _own_tracks(videos, files.of_kind(gathered, "track"))
    drives.read_drive(footage, tracks, route.offset_s)
    return footage, tracks


def rebuild(route: Route) -> None:
    route.update(job=runner.submit(building.build_route, route.pk, timeout_s=48 * 3600))


def _own_tracks(videos: Sequence[Path], offered: Sequence[Path]) -> list[Path]:
    beside = [drives.track_of(video, offered) for video in videos]
    named = [path for path in offered if path.stem.lower() == "track"]
    # A folder often holds a README.txt or a settings.json, which are no tracks.
    likely = [path for path in offered if path.suffix.lower() not in drives.VAGUE_SUFFIXES]
    return [path for path in beside if path] or named or likely
