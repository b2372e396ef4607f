"""Add, change and remove routes. The command line, the admin and the API all come through here.

A change to what is built is only proposed here, as a `Draft`. The jobs prove it.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from geoplace.core import edits, entries
from geoplace.core.database import catalogue_transaction
from geoplace.core.edits import Arrivals, Edit
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError, about
from geoplace.media import drives, files
from geoplace.media.gps import read_track
from geoplace.media.inspection import require_readable
from geoplace.vision.dinov2 import BACKBONE
from routes import models
from routes.models import SETTINGS, Draft, Recording, Route

KINDS = ("video", "photo", "track")
BUILD_TIMEOUT_S = 48 * 3600


def add_route(name: str, media: Sequence[Path], track: Path | None = None, **values: Any) -> Edit:
    """`values` holds only those of the description and the settings that were given.

    Footage that is in the catalogue already is not added twice. Its route takes what is given and keeps the rest, which
    may be a curator's corrections. A track that is merely found with the footage never replaces a live route's.
    """
    name = entries.clean_name(name)
    with about("media"), files.gathered(media) as found:
        footage = _footage(found)
        offered = list(dict.fromkeys([*files.of_kind(found, "track"), *drives.tracks_beside(media)]))
        tracks = [_checked_track(track)] if track else _own_tracks(footage, offered)
        is_given = bool(track or set(tracks) & set(media))
        arrivals = Arrivals(Recording, [*footage, *tracks])
        fingerprint = models.fingerprint_of((path.name, arrivals.digest(path)) for path in footage)
        same, notes = Route.objects.filter(fingerprint=fingerprint), files.unused_note(found, [*footage, *tracks])
        if (known := same.first()) and not is_given and (known.is_live or hasattr(known, "draft")):
            if passed_over := arrivals.unknown_to(known, tracks):
                notes.append(f"It keeps its track. To use {passed_over[0].name} instead, give that as the track file.")
            tracks = []
        if arriving := arrivals.unknown_to(known, [*footage, *tracks]):
            settings = (known or Route()).wanted_settings() | values
            drives.read_drive(footage, tracks, settings["offset_s"])
        with arrivals.stored(arriving):
            route, created = same.get_or_create(fingerprint=fingerprint, defaults={"name": name})
            if route.name != name:
                notes.append(f"This footage was in the catalogue already, as “{route.name}”.")
            wanted = (
                [arrivals.save(path, route=route) for path in footage] if created else list(route.wanted_recordings())
            )
            # The same request again, while the first is being built, shares its fate.
            is_repeat = hasattr(route, "draft") and (is_given or bool(values) or not route.is_live)
            edit = Edit(route, created, queued=is_repeat, notes=notes)
            return _propose(edit, values, _with_tracks(route, wanted, arrivals, tracks), again=not route.is_live)


def change(
    route: Route,
    values: Mapping[str, Any],
    *,
    track: Path | None = None,
    media: Sequence[Path] = (),
    replaced: Mapping[int, Path] | None = None,
    removed: Collection[int] = (),
) -> Edit:
    """`values` may hold a name, a description and settings. `media` is added after the files that it has."""
    replaced, tracks = replaced or {}, [_checked_track(track)] if track else []
    with about("media"), files.gathered(media) as found:
        added = files.of_kind(found, *KINDS)
        if media and not added:
            raise GeoPlaceError("There is no video, photo or track to add.")
        for path in (*added, *replaced.values()):
            require_readable(path, KINDS)
        arrivals = Arrivals(Recording, [*added, *tracks, *replaced.values()])
        with arrivals.stored([*arrivals.unknown_to(route, [*added, *tracks]), *replaced.values()]):
            route = route.reread()
            wanted = {recording.pk: recording for recording in route.wanted_recordings()}
            if not wanted.keys() >= {*replaced, *removed}:
                raise GeoPlaceError("That recording has been replaced or removed meanwhile.")
            for pk, path in replaced.items():
                wanted[pk] = _replacement(wanted[pk], arrivals, path)
            recordings = [recording for pk, recording in wanted.items() if pk not in removed]
            recordings += _recordings(route, arrivals, added)
            edit = Edit(route, notes=files.unused_note(found, added))
            return _propose(edit, values, _with_tracks(route, recordings, arrivals, tracks))


def rebuild(route: Route) -> None:
    with catalogue_transaction():
        route = route.reread()
        _draft(route, route.wanted_settings(), list(route.wanted_recordings()))


retry = rebuild


def refresh_outdated() -> None:
    """Queue again what another backbone described."""
    outdated = models.Sequence.objects.exclude(backbone=BACKBONE)
    for route in Route.objects.filter(pk__in=outdated.values("route")):
        rebuild(route)


def abandon(edit: Edit) -> None:
    """Take back the change that has not taken over yet. A new route goes whole."""
    route = edit.entry
    with catalogue_transaction():
        if edit.created and not route.is_live:
            edits.remove(route)
            return
        for draft in Draft.objects.filter(route=route):
            draft.discard()
        route.jobs().filter(status__in=[*Job.UNFINISHED, *[Job.Status.FAILED] * route.is_live]).delete()


def is_nearly_done(edit: Edit) -> bool:
    """Whether an interruption comes too late to take it back."""
    drafts = Draft.objects.filter(route=edit.entry)
    return not (drafts.filter(findings__isnull=True) if edit.created else drafts).exists()


def _propose(edit: Edit, values: Mapping[str, Any], recordings: list[Recording], *, again: bool = False) -> Edit:
    """Names take effect at once. With `again`, a route that is not being built is built even if nothing changed."""
    route = edit.entry
    texts = {column: value for column, value in values.items() if column not in SETTINGS}
    route.update(**texts | {"name": entries.clean_name(values.get("name", route.name))})
    settings = route.wanted_settings() | {column: values[column] for column in SETTINGS if column in values}
    if (settings, set(recordings)) != (route.wanted_settings(), set(route.wanted_recordings())) or (
        again and not hasattr(route, "draft")
    ):
        _check(route, recordings)
        _draft(route, settings, recordings)
        edit.queued = True
    return edit


def _check(route: Route, recordings: list[Recording]) -> None:
    kinds = {_kind(recording) for recording in recordings} - {"track"}
    if not kinds:
        raise GeoPlaceError("A route needs footage. Replace its last recording, or delete the route.", "media")
    if len(kinds) > 1:
        raise GeoPlaceError("A route is made of videos or of photos, not both.", "media")
    fingerprint = models.fingerprint_of((recording.name, recording.sha256) for recording in recordings)
    if route.fingerprint and (other := Route.objects.filter(fingerprint=fingerprint).exclude(pk=route.pk).first()):
        raise GeoPlaceError(f"This footage is in the catalogue already, as “{other.name}”.", "media")


def _draft(route: Route, settings: dict[str, Any], recordings: list[Recording]) -> None:
    """It takes the place of any earlier draft, whose job stops."""
    route.jobs().filter(status__in=Job.UNFINISHED).delete()
    Draft.objects.filter(route=route).delete()
    route.recordings.filter(live=False).exclude(pk__in=[recording.pk for recording in recordings]).delete()
    job = runner.submit("build_route", route.pk, timeout_s=BUILD_TIMEOUT_S)
    Draft.objects.create(route_id=route.pk, job=job, settings=settings).recordings.set(recordings)


def _recordings(route: Route, arrivals: Arrivals, paths: Sequence[Path]) -> list[Recording]:
    """The route's own where it has the file, else new ones."""
    known = {recording.sha256: recording for recording in route.recordings.all()} if paths else {}
    return [known.get(arrivals.digest(path)) or arrivals.save(path, route=route) for path in paths]


def _with_tracks(route: Route, wanted: list[Recording], arrivals: Arrivals, tracks: Sequence[Path]) -> list[Recording]:
    """With these tracks, if there are any, in place of its own."""
    kept = [recording for recording in wanted if not tracks or _kind(recording) != "track"]
    return kept + _recordings(route, arrivals, tracks)


def _replacement(old: Recording, arrivals: Arrivals, path: Path) -> Recording:
    """It keeps the old one's turn and name, by which tracks and footage find each other."""
    if (files.kind_of(path) == "track") != (_kind(old) == "track"):
        raise GeoPlaceError(f"{path.name} is not of the same kind as {old.name}.")
    name = PurePath(old.name).with_suffix(path.suffix).name
    return arrivals.save(path, route_id=old.route_id, name=name, rank=old.rank or old.pk)


def _kind(recording: Recording) -> str | None:
    return files.kind_of(PurePath(recording.name))


def _checked_track(path: Path) -> Path:
    with about("track"):
        read_track(path)
    return path


def _footage(found: Sequence[Path]) -> list[Path]:
    # Cameras keep thumbnails beside their videos.
    if not (footage := files.of_kind(found, "video") or files.of_kind(found, "photo")):
        raise GeoPlaceError("There is no video or photo to make a route of.")
    return list(dict.fromkeys(footage))


def _own_tracks(footage: Sequence[Path], offered: Sequence[Path]) -> list[Path]:
    beside = [drives.track_of(video, offered) for video in files.of_kind(footage, "video")]
    named = [path for path in offered if path.stem.lower() == "track"]
    # A folder often holds a README.txt or a settings.json, which are no tracks.
    likely = [path for path in offered if path.suffix.lower() not in drives.VAGUE_SUFFIXES]
    return [path for path in beside if path] or named or likely
