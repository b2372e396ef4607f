"""Small copies of uploads that any browser can show. They carry no sound and no metadata."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from geoplace.core import storage
from geoplace.foundation.progress import Progress
from geoplace.media.encoding import write_mp4
from geoplace.media.photos import Photo
from geoplace.media.video import TimedImage, open_video
from geoplace.queries.models import Query
from geoplace.vision import panorama
from geoplace.vision.images import to_jpeg
from places.recognition.ranking import IMAGE_PX

VIDEO_PX = 480
FRAMES_PER_S = 15


def save_photo(query: Query, photo: Photo, yaw_deg: float | None) -> None:
    """`yaw_deg` is the part of a panorama that was recognised."""
    image = (
        photo.image(IMAGE_PX)
        if yaw_deg is None
        else panorama.look_at_facade(photo.image(panorama.FACADE_PANORAMA_PX), yaw_deg)
    )
    with tempfile.NamedTemporaryFile(prefix="geoplace-") as copy:
        Path(copy.name).write_bytes(to_jpeg(image))
        _attach(query, Path(copy.name))


def make_preview(query_id: int, progress: Progress) -> None:
    query = Query.objects.filter(pk=query_id, preview="").first()
    if query is None:
        return
    with (
        storage.on_disk([(query.upload, query.name)]) as [path],
        tempfile.NamedTemporaryFile(prefix="geoplace-") as copy,
    ):
        video = open_video(path)

        def frames() -> Iterator[TimedImage]:
            for frame in video.sample(1 / FRAMES_PER_S, VIDEO_PX):
                progress("Preparing the video for playing", frame.time_s / video.duration_s)
                yield frame

        write_mp4(Path(copy.name), frames(), FRAMES_PER_S, quality=27)
        _attach(query, Path(copy.name))


def _attach(query: Query, path: Path) -> None:
    with storage.storing([(query.preview, path)]):
        if not Query.objects.filter(pk=query.pk, preview="").update(preview=query.preview.name):
            query.preview.delete(save=False)  # the visitor deleted the query meanwhile
