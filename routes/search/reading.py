"""One pass over a video: each sampled frame is described and compared with the catalogue."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geoplace.core import database
from geoplace.foundation.parallel import parallel_map
from geoplace.foundation.vicinity import Vicinity
from geoplace.media.video import TimedImage
from geoplace.vision.backbone import Description, describe
from geoplace.vision.framing import Orientation, picture_window
from geoplace.vision.overlays import shows_no_scene
from routes.localization.alignment import Moment
from routes.localization.facings import PATCHES, Facing
from routes.localization.hypotheses import Reading
from routes.localization.references import References
from routes.localization.scoring import Evidence, score_moments
from routes.localization.shots import Continuity
from routes.search import encoders, retrieval

STRETCH_FRAMES = 60
PROBES = 4
SILHOUETTE_LEVEL = 20  # of 255: the median of a frame whose street is black


class DescribedImage(NamedTuple):
    time_s: float
    description: Description
    picture: np.ndarray


class Reader:
    """Only a stretch of the video is in memory at a time."""

    def __init__(self, facings: Sequence[Facing], orientation: Orientation, near: Vicinity | None) -> None:
        self.facings, self.orientation, self.near = facings, orientation, near
        self.was_framed = False
        self.is_dark: list[bool] = []
        self.probes: list[tuple[Moment, np.ndarray]] = []  # the likeliest frames, to try other orientations on

    def read(self, frames: Iterable[TimedImage]) -> Reading:
        continuity, moments = Continuity(), list[Moment]()
        # From here on, an image has one picture for each facing. Whole panoramas would fill the memory.
        faced = (
            TimedImage(each.time_s, np.stack([way.picture(each.image) for way in self.facings])) for each in frames
        )
        for stretch in _stretches(faced):
            if not (scenes := self._scenes(stretch)):
                continue
            described = [_described(scenes, facing) for facing in range(len(self.facings))]
            views = np.array([continuity.add(each.description.detail) for each in described[0]])
            seen = [moments_of(samples, views, self.near) for samples in described]
            found = seen[0] if len(seen) == 1 else [_all_round(each, self.facings) for each in zip(*seen, strict=True)]
            self._keep_probes(zip(found, (each.picture for each in described[0]), strict=True))
            moments += found
        return Reading(moments, np.array(continuity.views), continuity.cuts())

    def _scenes(self, stretch: list[TimedImage]) -> list[TimedImage]:
        if len(self.facings) == 1:
            pictures = [frame.image[0] for frame in stretch]
            window = picture_window(pictures)
            self.was_framed |= pictures[0][window].shape != pictures[0].shape
            stretch = [TimedImage(each.time_s, self.orientation.undo(each.image[0][window])[None]) for each in stretch]
        self.is_dark += [
            2 * np.count_nonzero(each.image[0] < SILHOUETTE_LEVEL) > each.image[0].size for each in stretch
        ]
        return [frame for frame in stretch if not all(map(shows_no_scene, frame.image))]

    def _keep_probes(self, found: Iterable[tuple[Moment, np.ndarray]]) -> None:
        def likeness(probe: tuple[Moment, np.ndarray]) -> float:
            return float(probe[0].evidence[:, Evidence.LIKENESS].max(initial=0))

        self.probes = sorted([*self.probes, *found], key=likeness)[-PROBES:]


def _described(scenes: list[TimedImage], facing: int) -> list[DescribedImage]:
    def sample(frame: TimedImage) -> DescribedImage:
        picture = frame.image[facing]
        return DescribedImage(frame.time_s, describe(picture, PATCHES, alone=len(scenes) == 1), picture)

    return list(parallel_map(sample, scenes))


def _stretches(frames: Iterable[TimedImage]) -> Iterator[list[TimedImage]]:
    """The last takes the remainder, so that none is too short to normalise."""
    held: list[TimedImage] = []
    for frame in frames:
        held.append(frame)
        if len(held) == STRETCH_FRAMES * 3 // 2:
            yield held[:STRETCH_FRAMES]
            held = held[STRETCH_FRAMES:]
    if held:
        yield held


def _all_round(seen: Sequence[Moment], facings: Sequence[Facing]) -> Moment:
    """Any view of a 360° query may match, and may run through its route backwards."""
    candidates = References.joined([moment.candidates for moment in seen])
    evidence = np.concatenate([moment.evidence for moment in seen])
    evidence[:, Evidence.TURN_DEG] = np.repeat(
        [each.turn_deg for each in facings], [len(each.rewards) for each in seen]
    )
    candidates = replace(candidates, two_way=np.ones(len(candidates), bool))
    return Moment(seen[0].time_s, candidates, np.concatenate([moment.rewards for moment in seen]), evidence)


def moments_of(stretch: Sequence[DescribedImage], views: np.ndarray, near: Vicinity | None) -> list[Moment]:
    times_s, details = [each.time_s for each in stretch], [each.description.detail for each in stretch]
    with database.snapshot():
        if encoder := encoders.live_encoder():
            raws = list(parallel_map(lambda each: encoder.raw(each.picture, each.description), stretch))
            vectors = encoder.fitted.encode(raws)
            references, theirs, favoured = retrieval.candidates(encoder.vocabulary_id, vectors, near)
            if len(references):
                return score_moments(
                    times_s, details, views, vectors @ theirs.T, references, retrieval.details, favoured
                )
    return [Moment(time_s, References.none(), np.zeros(0), np.zeros((0, len(Evidence)))) for time_s in times_s]
