"""Locate a video by what it looks like: describe, normalise, align, verify."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geoplace.core import database
from geoplace.foundation.parallel import parallel_map
from geoplace.foundation.progress import Progress
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import TimedImage, Video
from geoplace.vision.backbone import Description, describe
from routes.localization.alignment import Costs, Journey, Moment, align
from routes.localization.facings import PATCHES, facings_of, source_px
from routes.localization.scoring import score_moments
from routes.localization.verification import verify
from routes.search import encoders, retrieval

LEAST_SAMPLES = 10
SHORTEST_INTERVAL_S = 0.25
STRETCH_FRAMES = 60
SILHOUETTE_LEVEL = 20  # of 255: the median of a frame whose street is black


class DescribedImage(NamedTuple):
    time_s: float
    description: Description
    picture: np.ndarray

    @property
    def is_dark(self) -> bool:
        return bool(np.median(self.picture[::8, ::8]) < SILHOUETTE_LEVEL)


def journeys(video: Video, progress: Progress) -> tuple[list[tuple[Journey, float]], bool]:
    """The verified journeys, and whether most of the video is too dark to show façades."""
    moments, dark = [], []
    for stretch in _stretches(_samples(video, progress)):
        moments += moments_of(stretch)
        dark += [sample.is_dark for sample in stretch]
    progress("Aligning with the routes", 1)
    return [part for journey in align(moments, Costs()) for part in verify(journey)], sum(dark) > len(dark) / 2


def _samples(video: Video, progress: Progress) -> Iterator[DescribedImage]:
    spherical = video.projection == EQUIRECTANGULAR
    facing = facings_of(spherical)[0]
    interval_s = float(np.clip(video.duration_s / LEAST_SAMPLES, SHORTEST_INTERVAL_S, 1))

    def sample(frame: TimedImage) -> DescribedImage:
        picture = facing.picture(frame.image)
        return DescribedImage(frame.time_s, describe(picture, PATCHES), picture)

    for described in parallel_map(sample, video.sample(interval_s, source_px(spherical))):
        progress("Comparing frames with the routes", described.time_s / video.duration_s)
        yield described


def _stretches(samples: Iterator[DescribedImage]) -> Iterator[list[DescribedImage]]:
    """Only a stretch is in memory at a time. The last takes the remainder, so that none is too short to normalise."""
    held: list[DescribedImage] = []
    for sample in samples:
        held.append(sample)
        if len(held) == STRETCH_FRAMES * 3 // 2:
            yield held[:STRETCH_FRAMES]
            held = held[STRETCH_FRAMES:]
    if held:
        yield held


def moments_of(stretch: list[DescribedImage]) -> list[Moment]:
    with database.snapshot():
        if (encoder := encoders.live_encoder()) is None:
            return []
        vectors = encoder.fitted.encode(
            list(parallel_map(lambda each: encoder.raw(each.picture, each.description), stretch))
        )
        references, reference_vectors = retrieval.candidates(encoder.vocabulary_id, vectors)
        if not len(references):
            return []
        times_s, details = [each.time_s for each in stretch], [each.description.detail for each in stretch]
        return score_moments(times_s, details, vectors @ reference_vectors.T, references, retrieval.details)
