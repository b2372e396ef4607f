"""What GeoPlace reads from a file, for `geoplace inspect`."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files
from geoplace.media.boundaries import NoPolygonError, read_boundary
from geoplace.media.gps import Fix, Track, build_track, read_track
from geoplace.media.gps.in_video import embedded_track
from geoplace.media.gps.track import UNKNOWN
from geoplace.media.photos import Photo, open_photo
from geoplace.media.spelling import iso_time
from geoplace.media.video import Video, open_video

MAY_BE_BOUNDARIES = {".geojson", ".json", ".kml", ".kmz"}


def inspect(path: Path) -> dict[str, Any]:
    files.require_file(path)
    kind = files.kind_of(path)
    if kind == "video":
        return _video(path)
    if kind == "photo":
        return _photo(path)
    if kind is None:
        raise GeoPlaceError(f"{path.name} is not a video, photo, track or boundary file, going by its suffix.")
    if kind == "archive" or path.suffix.lower() in MAY_BE_BOUNDARIES:
        with suppress(*([] if kind == "archive" else [NoPolygonError])):
            return _boundary(path)
    track = read_track(path)
    return {"kind": "track", "gps": _gps(track), "notes": list(track.notes)}


def open_footage(path: Path) -> Video | Photo:
    require_kind(path, ("video", "photo"))
    return open_video(path) if files.kind_of(path) == "video" else open_photo(path)


def require_kind(path: PurePath, kinds: Collection[str]) -> None:
    if files.kind_of(path) not in kinds:
        raise GeoPlaceError(f"{path.name} is not a {' or '.join(kinds)} file, going by its suffix.")


def require_readable(path: Path, kinds: Collection[str]) -> None:
    require_kind(path, kinds)
    if files.kind_of(path) != "archive":
        (read_track if files.kind_of(path) == "track" else open_footage)(path)


def _video(path: Path) -> dict[str, Any]:
    video = open_video(path)
    track = embedded_track(video)
    return {
        "kind": "video",
        "width": video.width,
        "height": video.height,
        "projection": video.projection,
        "duration_s": round(video.duration_s, 3),
        "frames": len(video.times_s),
        "clock": iso_time(video.clock_s) if video.clock_s else None,
        "gps": _gps(track),
        "notes": [*video.notes, *(track.notes if track else ())],
    }


def _photo(path: Path) -> dict[str, Any]:
    photo = open_photo(path)
    photo.image(64)  # a header alone does not show that the file is whole
    track = build_track(path.name, [Fix(*photo.position, photo.utc_s or UNKNOWN)] if photo.position else [])
    return {
        "kind": "photo",
        "width": photo.width,
        "height": photo.height,
        "projection": photo.projection,
        "gps": _gps(track),
        "notes": [],
    }


def _boundary(path: Path) -> dict[str, Any]:
    boundary = read_boundary(path)
    return {
        "kind": "boundary",
        "parts": len(boundary.geoms),
        "holes": sum(len(part.interiors) for part in boundary.geoms),
        "extent": [round(value, 7) for value in boundary.bounds],
        "gps": None,
        "notes": [],
    }


def _gps(track: Track | None) -> dict[str, Any] | None:
    if track is None:
        return None
    first, last = (
        {
            "lat": round(float(track.lat[end]), 7),
            "lon": round(float(track.lon[end]), 7),
            "time": None if track.utc_s is None else iso_time(track.utc_s[end]),
        }
        for end in (0, -1)
    )
    return {"fixes": len(track), "first": first, "last": last}
