"""A drive: videos or photos, with every frame put on its track."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.parallel import parallel_map
from geoplace.media import files
from geoplace.media.clocks import synchronise
from geoplace.media.gps import Fix, Track, build_track, read_track
from geoplace.media.gps.in_video import embedded_track
from geoplace.media.gps.track import UNKNOWN
from geoplace.media.photos import Photo, open_photo
from geoplace.media.video import Video, open_video

PHOTO_GAP_M = 150.0
PAUSE_BETWEEN_FILES_S = 3.0
HEADING_OVER_M = 4.0
VAGUE_SUFFIXES = {".log", ".txt", ".json"}

# Given frame numbers in order and a size, yields the number and the image of each that decodes.
ImageReader = Callable[[np.ndarray, int], Iterator[tuple[int, np.ndarray]]]


@dataclass(frozen=True)
class Drive:
    """Arrays with one entry for each frame that lies on the track, in order of travel."""

    xyz: np.ndarray
    piece: np.ndarray  # which unbroken piece of the track
    camera_heading_deg: np.ndarray  # NaN unless the camera said
    frame_interval_s: float | None  # None for photos
    projection: str
    notes: list[str]  # reading the images may add to them
    images: ImageReader

    def every(self, spacing_m: float) -> np.ndarray:
        """Frames about this far apart, with the ends of each piece. A stop gives one, however the GPS wanders."""
        points, chosen = self.xyz.tolist(), [0]
        ends = np.append(np.diff(self.piece) != 0, True).tolist()
        for number in range(1, len(points)):
            distance_m = sum((a - b) ** 2 for a, b in zip(points[number], points[chosen[-1]], strict=True)) ** 0.5
            if ends[number - 1] or distance_m >= (spacing_m / 3 if ends[number] else spacing_m):
                chosen.append(number)
        return np.array(chosen)

    def headings_deg(self, numbers: np.ndarray) -> np.ndarray:
        """The direction of travel at these frames."""
        xyz = self.xyz[numbers]
        along = geo.travelled_m(xyz)
        return geo.bearing_deg(
            *(geo.interpolate(along + step, along, xyz) for step in (-HEADING_OVER_M, HEADING_OVER_M))
        )


def track_of(video: Path, offered: Iterable[Path]) -> Path | None:
    """The track file that shares the video's name. GPX comes first, and what may be no track at all comes last."""
    tracks = [path for path in files.of_kind(offered, "track") if path.stem.lower() == video.stem.lower()]
    order = files.SUFFIXES["track"].split()
    tracks.sort(key=lambda path: order.index(path.suffix.lower()))
    return next((path for path in tracks if path.suffix.lower() not in VAGUE_SUFFIXES or _is_track(path)), None)


def tracks_beside(paths: Iterable[Path]) -> list[Path]:
    videos = [path for path in files.of_kind(paths, "video") if path.is_file()]
    return [track for video in videos if (track := track_of(video, video.parent.iterdir()))]


def _is_track(path: Path) -> bool:
    try:
        read_track(path)
    except GeoPlaceError:
        return False
    return True


def read_drive(footage: Sequence[Path], tracks: Sequence[Path], offset_s: float | None = None) -> Drive:
    """`tracks` holds no file, one for the whole drive, or one named after each video."""
    videos, photos = files.of_kind(footage, "video"), files.of_kind(footage, "photo")
    if videos and photos:
        raise GeoPlaceError("A route is made of videos or of photos, not both. Add them as two routes.")
    if not videos and not photos:
        raise GeoPlaceError("There is no video or photo to make a route of.")
    if videos:
        drive = _video_drive([open_video(path) for path in videos], tracks, offset_s)
    else:
        drive = _photo_drive(photos, tracks, offset_s)
    if len(drive.xyz) < 2 or np.linalg.norm(np.ptp(drive.xyz, axis=0)) < 2:
        raise GeoPlaceError(
            " ".join([*drive.notes, "The frames that have a position do not move, so they make no route."])
        )
    return drive


def _video_drive(videos: list[Video], tracks: Sequence[Path], offset_s: float | None) -> Drive:
    if all(video.clock_s for video in videos):
        videos.sort(key=lambda video: video.clock_s or 0)
    if len({(video.width, video.height, video.projection) for video in videos}) > 1:
        raise GeoPlaceError("The videos differ in size, so they are not one drive. Add them as separate routes.")
    notes = [note for video in videos for note in video.notes]
    starts_s = _starts_s(videos)
    own_tracks = {path.stem.lower(): path for path in tracks}
    if len(tracks) == 1 and (len(videos) == 1 or not any(video.path.stem.lower() in own_tracks for video in videos)):
        duration_s = starts_s[-1] + videos[-1].duration_s
        first = videos[0]
        track, assumed = synchronise(
            read_track(tracks[0]), duration_s, first.clock_s, first.clock_is_start_utc, offset_s
        )
        notes += [*track.notes, assumed]
    else:
        track = _joined_track(videos, starts_s, own_tracks, offset_s, notes)
    times_s = np.concatenate([video.times_s for video in videos])
    owner = np.repeat(np.arange(len(videos)), [len(video.times_s) for video in videos])
    xyz, piece = track.positions_at(times_s + starts_s[owner])
    on_track = piece >= 0
    if not on_track.any():
        raise GeoPlaceError(" ".join([*notes, "No frame of the video lies on the track."]), "track")
    if not on_track.all():
        notes.append(
            f"Dropped {(~on_track).sum()} of {len(piece)} frames that lie outside the track or in a gap of it."
        )
    times_s, owner = times_s[on_track], owner[on_track]

    def images(numbers: np.ndarray, longest_px: int) -> Iterator[tuple[int, np.ndarray]]:
        for index, video in enumerate(videos):
            own = numbers[owner[numbers] == index]
            own_times_s = times_s[own]
            for frame in video.frames_at(own_times_s, longest_px):
                yield int(own[np.searchsorted(own_times_s, frame.time_s)]), frame.image

    headings = np.full(len(owner), UNKNOWN)
    return Drive(
        xyz[on_track], piece[on_track], headings, videos[0].frame_interval_s, videos[0].projection, notes, images
    )


def _starts_s(videos: list[Video]) -> np.ndarray:
    """Each file follows the last at once, unless their clocks show a pause whether they mark starts or ends."""
    starts = [0.0]
    for last, video in itertools.pairwise(videos):
        apart_s = video.clock_s - last.clock_s if video.clock_s and last.clock_s else 0.0
        paused = apart_s > max(last.duration_s, video.duration_s) + PAUSE_BETWEEN_FILES_S
        starts.append(starts[-1] + (apart_s if paused else last.duration_s))
    return np.array(starts)


def _joined_track(
    videos: list[Video], starts_s: np.ndarray, own_tracks: dict[str, Path], offset_s: float | None, notes: list[str]
) -> Track:
    fixes = []
    for video, start_s in zip(videos, starts_s, strict=True):
        path = own_tracks.get(video.path.stem.lower())
        track = read_track(path) if path else embedded_track(video)
        if track is None or len(track) < 2:
            notes.append(f"{video.path.name} has no GPS track" + (", only one location tag." if track else "."))
            continue
        track, assumed = synchronise(track, video.duration_s, video.clock_s, video.clock_is_start_utc, offset_s)
        notes += [*track.notes, assumed]
        assert track.video_s is not None
        utc_s = np.full(len(track), UNKNOWN) if track.utc_s is None else track.utc_s
        columns = (track.lat, track.lon, utc_s, track.video_s + start_s, track.heading_deg, track.segment)
        fixes += [Fix(*values) for values in zip(*columns, strict=True)]
    joined = build_track("the drive", fixes)
    if joined is None:
        raise GeoPlaceError(" ".join([*notes, "Give a track file, or use the camera's original file."]), "track")
    return joined


def _photo_drive(paths: list[Path], tracks: Sequence[Path], offset_s: float | None) -> Drive:
    photos, notes = files.readable(paths, open_photo)
    if len(tracks) > 1:
        raise GeoPlaceError(f"There are several track files ({', '.join(path.name for path in tracks)}); give one.")
    if all(photo.camera_s is not None for photo in photos):
        by_name = {path: place for place, path in enumerate(files.natural_order(photo.path.name for photo in photos))}
        photos.sort(key=lambda photo: (photo.camera_s or 0, by_name[photo.path.name]))
    track = read_track(tracks[0]) if tracks else _exif_track(photos)
    notes, count = [*notes, *track.notes], len(photos)
    if any(track.files):
        photos, rows = (
            _named_photos(photos, track) if tracks else ([photos[int(n)] for n in track.files], np.arange(len(track)))
        )
        if missing := len(track) - len(rows):
            notes.append(f"{missing} rows of {track.source} name no photo that is there.")
        xyz, headings = track.xyz[rows], track.heading_deg[rows]
        piece = np.concatenate([[0], np.cumsum(geo.steps_m(xyz) > PHOTO_GAP_M)])
    else:
        if any(photo.camera_s is None for photo in photos):
            raise GeoPlaceError(f"{track.source} names no files, and not every photo has a time to match it by.")
        times_s = np.array([photo.camera_s for photo in photos])
        exact = photos[0].utc_s == photos[0].camera_s
        track, assumed = synchronise(replace(track, video_s=None), float(np.ptp(times_s)), times_s[0], exact, offset_s)
        notes.append(assumed.replace("video", "photo sequence"))
        xyz, piece = track.positions_at(times_s - times_s[0])
        photos = [photo for photo, number in zip(photos, piece, strict=True) if number >= 0]
        xyz, piece, headings = xyz[piece >= 0], piece[piece >= 0], np.full(len(photos), UNKNOWN)
    if not photos:
        raise GeoPlaceError(f"None of the photos has a position in {track.source}.")
    if len(photos) < count:
        notes.append(f"Dropped {count - len(photos)} of {count} photos that have no position.")

    def images(numbers: np.ndarray, longest_px: int) -> Iterator[tuple[int, np.ndarray]]:
        def decode(number: int) -> tuple[int, np.ndarray] | None:
            try:
                return number, photos[number].decode(longest_px)
            except GeoPlaceError as error:
                notes.append(files.left_out(error))
                return None

        return filter(None, parallel_map(decode, numbers.tolist()))

    return Drive(xyz, piece, headings, None, photos[0].projection, notes, images)


def _exif_track(photos: list[Photo]) -> Track:
    timed = all(photo.camera_s is not None for photo in photos)
    fixes = (
        Fix(
            *photo.position,
            utc_s=photo.camera_s if timed and photo.camera_s else UNKNOWN,
            heading_deg=UNKNOWN if photo.heading_deg is None else photo.heading_deg,
            file=str(number),
        )
        for number, photo in enumerate(photos)
        if photo.position
    )
    track = build_track("the photos' GPS", fixes)
    if track is None:
        raise GeoPlaceError("The photos have no GPS position. Put a track.csv (file,lat,lon) beside them.", "track")
    return track


def _named_photos(photos: list[Photo], track: Track) -> tuple[list[Photo], np.ndarray]:
    """The photos that the track names, with or without their suffix, and the rows that name them."""
    by_name = {photo.path.name.lower(): photo for photo in photos}
    if len(by_name) < len(photos):
        raise GeoPlaceError(f"Some photos share a file name, so {track.source} cannot tell them apart.")
    by_name = {photo.path.stem.lower(): photo for photo in photos} | by_name
    rows = [row for row, name in enumerate(track.files) if name.lower() in by_name]
    return [by_name[track.files[row].lower()] for row in rows], np.array(rows, int)
