"""The one reader of videos: frames as they are meant to be seen, each at its own timestamp, one at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import EQUIRECTANGULAR, PERSPECTIVE, files, tone
from geoplace.vision.images import fitted_size

# Playlists and the like are left out: they would make FFmpeg open other files or addresses.
CONTAINER_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "file"}
DECODER_OPTIONS = {"max_pixels": str(2 * limits.VIDEO_PIXELS)}
RAW_SPHERES = {".360", ".insv"}
CLOCK_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
EARLIEST_CLOCK = datetime(1995, 1, 1, tzinfo=UTC)  # cameras whose clock was never set write 1904 or 1970
SAME_TIME_S = 1e-3


@dataclass(frozen=True)
class TimedImage:
    time_s: float
    image: np.ndarray


@dataclass(frozen=True)
class Video:
    path: Path
    width: int
    height: int
    projection: str
    times_s: np.ndarray  # of every frame; the first is 0
    key_times_s: np.ndarray
    origin_s: float  # the first frame's timestamp in the file
    clock_s: float | None  # the camera's clock: perhaps local time, and perhaps at the end of the recording
    clock_is_start_utc: bool
    display: tuple[int, int, int, int]  # the signs of the display matrix's a, b, c and d
    notes: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1]) + self.frame_interval_s

    @property
    def frame_interval_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.04

    def sample(self, interval_s: float, longest_px: int) -> Iterator[TimedImage]:
        """About one frame for each interval. Key frames serve where there are enough: they decode on their own."""
        keys_suffice = np.diff(self.key_times_s, prepend=0, append=self.duration_s).max() <= 1.1 * interval_s
        offered = self.key_times_s if keys_suffice else self.times_s
        slots = np.floor((offered + self.frame_interval_s / 2) / interval_s)
        return self.frames_at(offered[np.unique(slots, return_index=True)[1]], longest_px)

    def frames_at(self, times_s: np.ndarray, longest_px: int) -> Iterator[TimedImage]:
        """The frames at these of `self.times_s`, in order, but for any that are too damaged to decode."""
        if not len(times_s):
            return
        wanted, reformatter = 0, VideoReformatter()
        keys_only = bool(np.isin(times_s, self.key_times_s).all())
        with _opened(self.path) as (container, stream):
            for time_s, frame in _decoded(container, stream, self.origin_s, keys_only):
                reached = int(np.searchsorted(times_s, time_s + SAME_TIME_S))
                if reached > wanted:
                    wanted = reached
                    yield TimedImage(float(times_s[wanted - 1]), self._image(frame, longest_px, reformatter))
                if wanted == len(times_s):
                    return

    def _image(self, frame: av.VideoFrame, longest_px: int, reformatter: VideoReformatter) -> np.ndarray:
        a, b, c, d = self.display
        width, height = fitted_size(self.width, self.height, longest_px)[:: -1 if b else 1]
        hdr = frame.color_trc in (tone.PQ, tone.HLG)
        pixels = "bgr48le" if hdr else "bgr24"
        image = reformatter.reformat(frame, width, height, pixels, interpolation="AREA", threads=1).to_ndarray()
        if hdr:
            image = tone.tone_map(image, frame.color_trc)
        return np.ascontiguousarray(image.swapaxes(0, 1)[::b, ::c] if b else image[::d, ::a])


def open_video(path: Path) -> Video:
    if path.suffix.lower() in RAW_SPHERES:
        raise GeoPlaceError(f"{path.name} is a raw 360° recording. Export it as an equirectangular MP4 first.")
    with _opened(path) as (container, stream):
        _check_size(path, stream.codec_context.width, stream.codec_context.height)
        stated_s = (
            float(stream.duration * stream.time_base)
            if stream.duration and stream.time_base
            else (container.duration or 0) / av.time_base
        )
        _check_length(path, stated_s, stream.frames)
        stamps, key_stamps = _scan(path, container, stream)
    with _opened(path) as (container, stream):
        stream.codec_context.thread_type = "SLICE"
        first = next(_decoded(container, stream, 0.0, keys_only=False), None)
        if first is None or not len(stamps):
            raise GeoPlaceError(f"{path.name} has no frame that can be decoded.")
        origin_s, frame = first
        _check_size(path, frame.width, frame.height)
        display = _display(frame)
        size = (round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height)
        spherical = "SPHERICAL" in frame.side_data
        clock_s, clock_tag = _clock(container.metadata)
    times_s = np.unique(np.append(stamps[stamps > origin_s + SAME_TIME_S] - origin_s, 0.0))
    key_times_s = np.unique(np.append(key_stamps[key_stamps > origin_s + SAME_TIME_S] - origin_s, 0.0))
    readable_s = times_s[-1] + np.diff(times_s, prepend=0).max()
    cut_short = stated_s - readable_s > max(1.0, 0.02 * stated_s)
    notes = [f"{path.name} was cut short: {readable_s:.1f} s of its {stated_s:.1f} s can be used."] * bool(cut_short)
    width, height = size[:: -1 if display[1] else 1]
    projection = EQUIRECTANGULAR if spherical else PERSPECTIVE
    exact_clock = clock_tag == CLOCK_TAGS[0]
    return Video(
        path, width, height, projection, times_s, key_times_s, origin_s, clock_s, exact_clock, display, tuple(notes)
    )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    files.require_file(path)
    try:
        container = av.open(f"file:{path.absolute()}", container_options=CONTAINER_OPTIONS, options=DECODER_OPTIONS)
    except av.FFmpegError as error:
        with path.open("rb") as file:
            if file.read(8)[4:] == b"ftyp":
                raise GeoPlaceError(
                    f"{path.name} is incomplete: it was cut short before its index was written."
                ) from error
        raise GeoPlaceError(f"{path.name} is not an MP4, MOV, MKV, WebM, AVI or TS video.") from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise GeoPlaceError(f"{path.name} holds no video that can be decoded.")
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.options = dict(DECODER_OPTIONS)
        yield container, stream


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """The stream's packets, up to where the file breaks off."""
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(stream):
            if packet.size:
                yield packet


def _stamp(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def _scan(path: Path, container: InputContainer, stream: av.VideoStream) -> tuple[np.ndarray, np.ndarray]:
    """The timestamps of all frames and of the key frames, in seconds, without decoding any."""
    stamps, is_key, tick_s = [], [], float(stream.time_base or 0)
    for packet in _packets(container, stream):
        if (stamp := _stamp(packet)) is not None and not packet.is_discard and not packet.is_corrupt:
            stamps.append(stamp * tick_s)
            is_key.append(packet.is_keyframe)
            _check_length(path, stamps[-1] - stamps[0], len(stamps))
    return np.array(stamps), np.array(stamps)[np.array(is_key, bool)]


def _decoded(
    container: InputContainer, stream: av.VideoStream, origin_s: float, keys_only: bool
) -> Iterator[tuple[float, av.VideoFrame]]:
    tick_s = float(stream.time_base or 0)
    # AVI keeps no display order, so its frames take their packets' times in turn.
    in_turn = container.format.name == "avi"
    pending: list[int] = []

    def timed(packet: av.Packet | None) -> Iterator[tuple[float, av.VideoFrame]]:
        with suppress(av.FFmpegError):
            for frame in stream.codec_context.decode(packet):
                stamp = pending.pop(0) if in_turn and pending else frame.pts
                if stamp is not None:
                    yield stamp * tick_s - origin_s, frame

    if keys_only:
        stream.codec_context.skip_frame = "NONKEY"
    for packet in _packets(container, stream):
        if (packet.is_keyframe or not keys_only) and (stamp := _stamp(packet)) is not None:
            packet.pts = stamp
            pending += [stamp] * in_turn
            yield from timed(packet)
    yield from timed(None)


def _display(frame: av.VideoFrame) -> tuple[int, int, int, int]:
    """The nearest of the eight rotations and mirrorings."""
    side = frame.side_data.get("DISPLAYMATRIX")
    if side is None:
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(bytes(side), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return 0, -1 if b < 0 else 1, -1 if c < 0 else 1, 0
    return -1 if a < 0 else 1, 0, 0, -1 if d < 0 else 1


def _clock(metadata: dict[str, str]) -> tuple[float | None, str | None]:
    for tag in CLOCK_TAGS:
        with suppress(KeyError, ValueError):
            moment = datetime.fromisoformat(metadata[tag])
            if (moment := moment.replace(tzinfo=moment.tzinfo or UTC)) > EARLIEST_CLOCK:
                return moment.timestamp(), tag
    return None, None


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > limits.VIDEO_PIXELS:
        raise GeoPlaceError(f"{path.name} is {width} × {height} pixels; the limit is 8K.")
    if 0 < min(width, height) < limits.SMALLEST_SIDE_PX:
        raise GeoPlaceError(f"{path.name} is too small: {width} × {height} pixels.")


def _check_length(path: Path, seconds: float, frames: int) -> None:
    if seconds > limits.VIDEO_SECONDS or frames > limits.VIDEO_FRAMES:
        raise GeoPlaceError(
            f"{path.name} is over the limit of {limits.VIDEO_SECONDS // 3600} hours or {limits.VIDEO_FRAMES:,} frames."
        )
