"""Locate a video by its skyline alone: THI, Affine SIFT, bag of features, then chaining."""

from base64 import b64encode
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from geoplace.core import database
from geoplace.foundation.errors import CatalogueChangedError, GeoPlaceError
from geoplace.foundation.progress import Progress
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import Video
from geoplace.vision.images import from_bytes, to_png
from routes.answer import SkylinePair
from routes.localization.facings import facings_of, source_px
from routes.localization.smoothing import smooth_positions
from routes.localization.thi.bag_of_features import affine_sift
from routes.localization.thi.chaining import CELL_ROWS, CHAINING, chain, moments_of
from routes.localization.thi.height_image import HeightImage, frame_stride, observe_all
from routes.localization.verdict import Placement
from routes.models import Skyline
from routes.search import skyline_index

LONGEST_INTERVAL_S = 0.35
ERROR_M = 30
CACHED_REFERENCES = 64
MOST_ROWS_SHOWN = 1000


class NoSkylineError(GeoPlaceError):
    """The video gives no THI. That is an answer ("not found"), not a fault."""


def height_image(video: Video, progress: Progress) -> HeightImage:
    if video.frame_interval_s > LONGEST_INTERVAL_S:
        raise NoSkylineError("The video's frames are too far apart for a skyline image.")
    spherical = video.projection == EQUIRECTANGULAR
    facing = facings_of(spherical)[0]

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for frame in video.frames_at(video.times_s[:: frame_stride(video.frame_interval_s)], source_px(spherical)):
            progress("Tracing the skyline", frame.time_s / video.duration_s)
            yield frame.time_s, facing.picture(frame.image)

    image = observe_all(frames()).build()
    if image.fault:
        raise NoSkylineError(f"The video gives no skyline image: {image.fault}.")
    return image


def placements(image: HeightImage) -> list[Placement]:
    features = affine_sift(image.picture())
    with database.snapshot():
        if (index := skyline_index.live_index()) is None:
            return []
        retrieved = index.retrieve(len(image), features, CHAINING.windows)
        chained = chain(moments_of(image, features, retrieved, lru_cache(CACHED_REFERENCES)(skyline_index.reference)))
    return [
        Placement(each, confidence, smooth_positions(each), np.full(len(each), ERROR_M), np.zeros(len(each)))
        for each, confidence in chained
    ]


def side_by_side(image: HeightImage, placed: list[Placement]) -> SkylinePair:
    """The matching parts of the two THIs for the longest journey."""
    journey = max((each.journey for each in placed), key=len)
    sequences, counts = np.unique(journey.references.sequence, return_counts=True)
    on_it = journey.references.sequence == sequences[counts.argmax()]
    times_s, rows = journey.times_s[on_it], journey.references.number[on_it] * CELL_ROWS
    stored = Skyline.objects.filter(pk=sequences[counts.argmax()]).values_list("picture", flat=True).first()
    if stored is None:
        raise CatalogueChangedError
    own = image.picture()[(image.moments >= times_s[0]) & (image.moments <= times_s[-1])]
    return SkylinePair(_data_address(own), _data_address(from_bytes(stored)[rows.min() : rows.max() + 1]))


def _data_address(picture: np.ndarray) -> str:
    return "data:image/png;base64," + b64encode(to_png(picture[:MOST_ROWS_SHOWN])).decode()
