"""Write H.264 that every browser plays."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from geoplace.media.video import TimedImage

TICK_S = Fraction(1, 90_000)


def write_mp4(path: Path, frames: Iterable[TimedImage], fps: int, quality: int) -> None:
    """Each frame keeps its own time. `quality` is x264's rate factor: lower is better."""
    remaining = iter(frames)
    first = next(remaining)
    height, width = (side - side % 2 for side in first.image.shape[:2])
    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream(
            "libx264", fps, {"preset": "ultrafast", "crf": str(quality), "g": str(fps), "threads": "1"}
        )
        codec = stream.codec_context
        codec.width, codec.height, codec.time_base = width, height, TICK_S
        for frame in chain([first], remaining):
            picture = av.VideoFrame.from_ndarray(frame.image[:height, :width], "bgr24")
            picture.pts, picture.time_base = round(frame.time_s / TICK_S), TICK_S
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
