"""Locate a video by its skyline alone: THI, Affine SIFT, bag of features, then chaining."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from geoplace import database
from geoplace.errors import GeoPlaceError
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import Video
from geoplace.progress import Progress
from routes import skyline_index
from routes.localization.alignment import Journey
from routes.localization.thi.bag_of_features import affine_sift
from routes.localization.thi.chaining import CHAINING, chain, moments_of
from routes.localization.thi.height_image import HeightImage, frame_stride, observe_all
from routes.localization.views import source_px, views_of

LONGEST_INTERVAL_S = 0.35
CACHED_REFERENCES = 64


class NoSkylineError(GeoPlaceError):
    """The video gives no THI. That is an answer ("not found"), not a fault."""


def height_image(video: Video, progress: Progress) -> HeightImage:
    if video.frame_interval_s > LONGEST_INTERVAL_S:
        raise NoSkylineError("The video's frames are too far apart for a skyline image.")
    spherical = video.projection == EQUIRECTANGULAR
    view = views_of(spherical)[0]

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for frame in video.frames_at(video.times_s[:: frame_stride(video.frame_interval_s)], source_px(spherical)):
            progress("Tracing the skyline", frame.time_s / video.duration_s)
            yield frame.time_s, view.picture(frame.image)

    image = observe_all(frames()).build()
    if image.fault:
        raise NoSkylineError(f"The video gives no skyline image: {image.fault}.")
    return image


def journeys(image: HeightImage) -> list[tuple[Journey, float]]:
    features = affine_sift(image.picture())
    with database.snapshot():
        if (index := skyline_index.live_index()) is None:
            return []
        retrieved = index.retrieve(len(image), features, CHAINING.windows)
        return chain(moments_of(image, features, retrieved, lru_cache(CACHED_REFERENCES)(skyline_index.reference)))
