"""The job that turns a place's recordings into views."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from django.db import transaction

from geoplace import catalogue
from geoplace.database import Lock, locked
from geoplace.media import EQUIRECTANGULAR, files
from geoplace.media.photos import open_photo
from geoplace.media.video import Video, open_video
from geoplace.parallel import parallel_map
from geoplace.progress import Progress
from geoplace.vision import panorama, sift
from geoplace.vision.backbone import describe
from geoplace.vision.images import to_jpeg
from places.models import Place, Recording, View
from places.recognition import keyframes
from places.recognition.ranking import IMAGE_PX, KEYPOINTS, PATCHES

KEYFRAME_SPAN_S = 0.5
MOST_KEYFRAMES = 120
PANORAMA_YAWS_DEG = range(0, 360, 45)
PANORAMA_PITCH_DEG = 10


def index_place(place_id: int, progress: Progress) -> None:
    with locked(Lock.PLACE, place_id):
        place = Place.objects.filter(pk=place_id).first()
        if place is None:
            return
        waiting = list(place.recordings.filter(indexed=False))
        for number, recording in enumerate(waiting):
            progress(f"Indexing {place.name}", number / len(waiting))
            with catalogue.on_disk([recording]) as [path]:
                views = list(_views(recording, _pictures(path)))
            with transaction.atomic():
                recording.views.all().delete()
                if Recording.objects.filter(pk=recording.pk).update(indexed=True):
                    View.objects.bulk_create(views)
        place.update(searchable=place.views.exists())


def _pictures(path: Path) -> Iterator[np.ndarray]:
    source = open_video(path) if files.kind_of(path) == "video" else open_photo(path)
    spherical = source.projection == EQUIRECTANGULAR
    size_px = panorama.PANORAMA_PX if spherical else IMAGE_PX
    if isinstance(source, Video):
        span_s = max(KEYFRAME_SPAN_S, source.duration_s / MOST_KEYFRAMES) * (len(PANORAMA_YAWS_DEG) if spherical else 1)
        pictures = keyframes.sharpest(source.sample(span_s / 3, size_px), span_s)
    else:
        pictures = iter([source.image(size_px)])
    if spherical:
        return (panorama.look(sphere, yaw, PANORAMA_PITCH_DEG) for sphere in pictures for yaw in PANORAMA_YAWS_DEG)
    return pictures


def _views(recording: Recording, pictures: Iterable[np.ndarray]) -> Iterator[View]:
    described = parallel_map(lambda image: (image, describe(image, PATCHES)), pictures)
    for image, description in keyframes.distinct(described):
        yield View(
            place_id=recording.place_id,
            recording=recording,
            image=to_jpeg(image),
            vector=description.whole,
            patch_rows=len(description.detail),
            detail=description.detail.tobytes(),
            features=sift.detect(image, KEYPOINTS).pack(),
        )
