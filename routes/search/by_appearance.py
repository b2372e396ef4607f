"""Locate a video by what it looks like: read it as it is and, if that is weak, as it may have been before an editor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoplace.foundation.parallel import parallel_map
from geoplace.foundation.progress import Progress
from geoplace.foundation.vicinity import Vicinity
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.video import TimedImage, Video
from geoplace.vision.backbone import describe
from geoplace.vision.framing import Orientation
from routes.localization.alignment import Moment
from routes.localization.facings import PATCHES, facings_of, source_px
from routes.localization.hypotheses import hypotheses
from routes.localization.scoring import Evidence
from routes.localization.verdict import RouteVerdict, decide
from routes.search.reading import DescribedImage, Reader, moments_of

LEAST_SAMPLES = 10
SHORTEST_INTERVAL_S = 0.25
CLEAR_OF_MIRROR = 1.2  # a frame that scores this many times what its mirror image would is the right way round


@dataclass(frozen=True)
class Finding:
    verdict: RouteVerdict
    orientation: Orientation
    was_framed: bool
    is_silhouette: bool  # most of the video is too dark to show façades


def find(video: Video, progress: Progress, near: Vicinity | None = None) -> Finding:
    facings = facings_of(video.projection == EQUIRECTANGULAR)

    def read(orientation: Orientation, tries: int) -> tuple[Finding, Reader]:
        reader = Reader(facings, orientation, near)
        reading = reader.read(sampled(video, progress))
        progress("Aligning with the routes", 1)
        verdict = decide(hypotheses(reading), reading.views, "journey", near, tries)
        return Finding(verdict, orientation, reader.was_framed, 2 * sum(reader.is_dark) > len(reader.is_dark)), reader

    first, reader = read(Orientation(), len(facings))
    if len(facings) > 1 or not reader.probes or _is_clear(first.verdict):
        return first
    findings, likeliest = [first], _likeliest_orientation(reader.probes, near)
    # A few frames tell the turn surely, but the mirroring only if they are of a known street.
    for orientation in (likeliest, likeliest._replace(mirrored=not likeliest.mirrored)):
        if orientation == first.orientation or _is_clear(findings[-1].verdict):
            break
        findings.append(read(orientation, 2)[0])
    return max(findings, key=lambda finding: finding.verdict.strength)


def sampled(video: Video, progress: Progress) -> Iterator[TimedImage]:
    interval_s = float(np.clip(video.duration_s / LEAST_SAMPLES, SHORTEST_INTERVAL_S, 1))
    for frame in video.sample(interval_s, source_px(video.projection == EQUIRECTANGULAR)):
        progress("Comparing frames with the routes", frame.time_s / video.duration_s)
        yield frame


def _is_clear(verdict: RouteVerdict) -> bool:
    if not verdict.placed:
        return False
    total = np.concatenate([placement.journey.evidence for placement in verdict.placed]).sum(axis=0)
    return bool(total[Evidence.SCORE] > CLEAR_OF_MIRROR * total[Evidence.MIRRORED])


def _likeliest_orientation(probes: Sequence[tuple[Moment, np.ndarray]], near: Vicinity | None) -> Orientation:
    """An upright street matches any other better than one on its side does, so a few frames tell the turn."""

    def strength(orientation: Orientation) -> float:
        pictures = [orientation.undo(picture) for _, picture in probes]
        samples = list(parallel_map(lambda each: DescribedImage(0.0, describe(each, PATCHES), each), pictures))
        moments = moments_of(samples, np.zeros(len(samples), int), near)
        return sum(float(moment.evidence[:, Evidence.SCORE].max(initial=0)) for moment in moments)

    strengths = {each: strength(each) for each in map(Orientation, range(0, 360, 90))}
    mirrored = max(strengths, key=strengths.__getitem__)._replace(mirrored=True)
    strengths[mirrored] = strength(mirrored)
    return max(strengths, key=strengths.__getitem__)
