"""Add routes. The command line, the admin and the API all come through here."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from geoplace.core import entries, storage
from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import drives, files
from geoplace.media.gps import read_track
from geoplace.vision.dinov2 import BACKBONE
from routes import models
from routes.models import Recording, Route

SETTINGS = ("offset_s", "projection", "forward_deg", "rear_facing")


def add_route(
    route: Route, media: Sequence[Path], track: Path | None = None, *, check_track: bool = True
) -> tuple[Route, bool]:
    """Save a new route and queue its indexing. Returns it, and whether anything changed.

    Footage that is in the catalogue already is not added twice. Its route takes a new track, and the settings that
    are given; it keeps the rest, which may be a curator's corrections.
    """
    route.name = entries.clean_name(route.name)
    given = {name: getattr(route, name) for name in SETTINGS if getattr(route, name) != getattr(Route(), name)}
    with files.gathered(media) as gathered:
        footage, tracks = _footage_and_tracks(gathered, track)
        digests = {path: storage.sha256(path) for path in (*footage, *tracks)}
        route.fingerprint = hashlib.sha256("".join(sorted(digests[path] for path in footage)).encode()).hexdigest()
        route = Route.objects.filter(fingerprint=route.fingerprint).first() or route
        known = set(route.recordings.values_list("sha256", flat=True)) if route.pk else set()
        added = [
            (Recording(route=route, sha256=digest), path) for path, digest in digests.items() if digest not in known
        ]
        if (
            route.pk
            and route.status.state == entries.READY
            and not added
            and all(getattr(route, name) == given[name] for name in given)
        ):
            return route, False
        if check_track and added:
            drives.read_drive(footage, tracks, given.get("offset_s", route.offset_s))
        with entries.storing(added):
            if not route.pk:
                route.save()
            route.update(**given)
            if tracks:
                route.recordings.exclude(sha256__in=digests.values()).delete()
            Recording.objects.bulk_create(recording for recording, _ in added)
            rebuild(route)
    return route, True


def change(route: Route, changes: Mapping[str, Any], track: Path | None = None) -> None:
    """Rebuild only if the track or a setting is new."""
    needs_rebuild = track or any(getattr(route, name) != changes[name] for name in SETTINGS if name in changes)
    added = [(Recording(route=route, sha256=storage.sha256(track)), _checked_track(track))] if track else []
    with entries.storing(added):
        route.update(**changes)
        if track:
            old = [old.pk for old in route.recordings.all() if files.kind_of(Path(old.name)) == "track"]
            route.recordings.filter(pk__in=old).delete()
            added[0][0].save()
        if needs_rebuild:
            rebuild(route)


def _checked_track(path: Path) -> Path:
    read_track(path)
    return path


def _footage_and_tracks(gathered: Sequence[Path], track: Path | None) -> tuple[list[Path], list[Path]]:
    videos = files.of_kind(gathered, "video")
    footage = videos or files.of_kind(gathered, "photo")  # cameras keep thumbnails beside their videos
    if not footage:
        raise GeoPlaceError("There is no video or photo to make a route of.")
    return footage, [_checked_track(track)] if track else _own_tracks(videos, files.of_kind(gathered, "track"))


def rebuild(route: Route) -> None:
    runner.submit("build_route", route.pk, timeout_s=48 * 3600)


def refresh_outdated() -> None:
    """Queue again what another backbone described."""
    outdated = models.Sequence.objects.exclude(backbone=BACKBONE)
    for route in Route.objects.filter(pk__in=outdated.values("route")):
        rebuild(route)


def _own_tracks(videos: Sequence[Path], offered: Sequence[Path]) -> list[Path]:
    beside = [drives.track_of(video, offered) for video in videos]
    named = [path for path in offered if path.stem.lower() == "track"]
    # A folder often holds a README.txt or a settings.json, which are no tracks.
    likely = [path for path in offered if path.suffix.lower() not in drives.VAGUE_SUFFIXES]
    return [path for path in beside if path] or named or likely
