"""The job that turns a place's recordings into views and keypoint trails."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from geoplace.core import entries
from geoplace.core.database import Lock, catalogue_transaction, locked
from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.parallel import parallel_map
from geoplace.foundation.progress import Progress
from geoplace.media import EQUIRECTANGULAR, files
from geoplace.media.inspection import open_footage
from geoplace.media.video import TimedImage, Video
from geoplace.vision import panorama, sift
from geoplace.vision.backbone import describe
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.images import to_jpeg
from geoplace.vision.overlays import shows_no_scene
from places.indexing import training
from places.models import Place, Recording, Trails, View
from places.recognition import keyframes
from places.recognition.boosted import boosting, condensing
from places.recognition.boosted.trails import Gaussians
from places.recognition.ranking import IMAGE_PX, KEYPOINTS, PATCHES

FRAME_INTERVAL_S = 1 / 6
MOST_FRAMES = 180
FRAMES_PER_KEYFRAME = 3
MOST_SPHERES = 5
PANORAMA_YAWS_DEG = range(0, 360, 45)

MOST_STILLS_FOLLOWED = 16
NO_SCENE = "{} shows no scene: nearly all of it is of one colour."


def index_place(place_id: int, progress: Progress) -> None:
    """Each recording takes over by itself. Those that cannot be read fail the job, once the others are in."""
    with locked(Lock.PLACE, place_id):
        place = Place.objects.filter(pk=place_id).first()
        if place is None:
            return
        waiting, faults = list(place.recordings.filter(indexed=False)), []
        for number, recording in enumerate(waiting):
            progress(f"Indexing {place.name}", number / len(waiting))
            try:
                _index_recording(recording)
            except GeoPlaceError as error:
                # It stays waiting until the job has failed, so that a job that is killed and run again fails too.
                Recording.objects.filter(pk=recording.pk).update(error=str(error))
                faults.append(str(error))
        if len(faults) < len(waiting) or not waiting:
            for pk in (place.pk, *training.affected_by(place, [recording.pk for recording in waiting])):
                runner.submit("train_place", pk)
    if faults:
        others = "The other recordings are in use." if place.views.exists() else ""
        raise GeoPlaceError(" ".join([*faults[: files.MOST_NAMED], others]).strip())


def _index_recording(recording: Recording) -> None:
    with entries.on_disk([recording]) as [path]:
        pictures, trails = _read(path)
    views, snapshots = list(views_of(recording, pictures)), condensing.snapshots_of(pictures)
    with catalogue_transaction():
        if not Recording.objects.filter(pk=recording.pk).update(indexed=True, error="", replaces=None):
            return
        Recording.objects.filter(pk=recording.replaces_id or 0).delete()
        recording.views.all().delete()
        View.objects.bulk_create(views)
        Place.refresh_searchable(recording.place_id)
        Trails(
            recording=recording,
            place_id=recording.place_id,
            gaussians=trails.pack(),
            snapshots=snapshots.pack(),
            vector=boosting.signature(trails),
        ).save()


def _read(path: Path) -> tuple[list[np.ndarray], Gaussians]:
    """The recording's sharp pictures and its keypoint trails. Frames are few and small, however long the video."""
    source = open_footage(path)
    spherical = source.projection == EQUIRECTANGULAR
    size_px = panorama.FACADE_PANORAMA_PX if spherical else IMAGE_PX
    if isinstance(source, Video):
        most_frames = MOST_SPHERES * FRAMES_PER_KEYFRAME if spherical else MOST_FRAMES
        interval_s = max(FRAME_INTERVAL_S, source.duration_s / most_frames)
        frames: list[TimedImage] = list(source.sample(interval_s, size_px))
        if not frames:
            raise GeoPlaceError(f"{path.name} has no frame that can be decoded.")
        if not (frames := [frame for frame in frames if not shows_no_scene(frame.image)]):
            raise GeoPlaceError(NO_SCENE.format(path.name))
        pictures = list(keyframes.sharpest(frames, FRAMES_PER_KEYFRAME * interval_s))
        # A camera that stood still gives no trails; its frames then serve as photos.
        if (
            not spherical
            and len(trails := condensing.trails_of_pan(f.image for f in frames)) >= condensing.FEWEST_TRAILS
        ):
            return pictures, trails
    else:
        pictures = [source.image(size_px)]
        if shows_no_scene(pictures[0]):
            raise GeoPlaceError(NO_SCENE.format(path.name))
    if spherical:
        pictures = [panorama.look_at_facade(sphere, yaw) for sphere in pictures for yaw in PANORAMA_YAWS_DEG]
    return pictures, condensing.trails_of_stills(pictures[:: len(pictures) // (MOST_STILLS_FOLLOWED + 1) * 2 + 1])


def views_of(recording: Recording, pictures: Iterable[np.ndarray]) -> Iterator[View]:
    described = parallel_map(lambda image: (image, describe(image, PATCHES)), pictures)
    for image, description in keyframes.distinct(described):
        yield View(
            place_id=recording.place_id,
            recording=recording,
            image=to_jpeg(image),
            width=image.shape[1],
            height=image.shape[0],
            backbone=BACKBONE,
            vector=description.whole,
            patch_rows=len(description.detail),
            detail=description.detail.tobytes(),
            features=sift.detect(image, KEYPOINTS).pack(),
        )
