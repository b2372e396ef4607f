"""Which route a video took: describe, normalise, align, verify."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from geoplace import database
from geoplace.errors import GeoPlaceError
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import Frame, Video, open_video
from geoplace.parallel import parallel_map
from geoplace.progress import Progress, silent
from geoplace.vision.backbone import Description, describe
from routes import answers, indexing, retrieval
from routes.localization.alignment import Costs, Moment, align
from routes.localization.scoring import score_moments
from routes.localization.verification import verify
from routes.localization.views import PATCHES, source_px, views_of
from routes.models import Route

LEAST_SAMPLES = 10
SHORTEST_INTERVAL_S = 0.25
STRETCH_FRAMES = 60

Sample = tuple[float, Description]


def locate(path: Path, progress: Progress = silent) -> dict[str, Any]:
    video = open_video(path)
    if not Route.objects.filter(searchable=True).exists():
        raise GeoPlaceError("The catalogue has no routes yet. A curator must add one first.")
    moments = [moment for stretch in _stretches(_samples(video, progress)) for moment in _moments(stretch)]
    progress("Aligning with the routes", 1)
    verified = [part for journey in align(moments, Costs()) for part in verify(journey)]
    return answers.route_answer(video, verified)


def _samples(video: Video, progress: Progress) -> Iterator[Sample]:
    spherical = video.projection == EQUIRECTANGULAR
    view = views_of(spherical)[0]
    interval_s = float(np.clip(video.duration_s / LEAST_SAMPLES, SHORTEST_INTERVAL_S, 1))

    def sample(frame: Frame) -> Sample:
        return frame.time_s, describe(view.picture(frame.image), PATCHES)

    for time_s, description in parallel_map(sample, video.sample(interval_s, source_px(spherical))):
        progress("Comparing frames with the routes", time_s / video.duration_s)
        yield time_s, description


def _stretches(samples: Iterator[Sample]) -> Iterator[list[Sample]]:
    """Only a stretch is in memory at a time. The last takes the remainder, so that none is too short to normalise."""
    held: list[Sample] = []
    for sample in samples:
        held.append(sample)
        if len(held) == STRETCH_FRAMES * 3 // 2:
            yield held[:STRETCH_FRAMES]
            held = held[STRETCH_FRAMES:]
    if held:
        yield held


def _moments(stretch: list[Sample]) -> list[Moment]:
    times_s, descriptions = zip(*stretch, strict=True)
    with database.snapshot():
        if (live := indexing.live_vocabulary()) is None:
            return []
        vocabulary_id, vlad = live
        vectors = vlad.encode([np.concatenate([each.meaning, each.detail], axis=-1) for each in descriptions])
        references, reference_vectors = retrieval.candidates(vocabulary_id, vectors)
        if not len(references):
            return []
        details = [each.detail for each in descriptions]
        return score_moments(times_s, details, vectors @ reference_vectors.T, references, retrieval.details)
