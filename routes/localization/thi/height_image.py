"""The Temporal Height Image (THI): one row of building heights for each step along the way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import median_filter

from geoplace.foundation import geo
from geoplace.foundation.parallel import parallel_map
from geoplace.vision.images import shrink
from routes.localization.thi.skyline import SEGMENTATION, segment_sky, skyline_rows
from routes.localization.thi.vibration import TRACKING, Flow, FoeTracker, optical_flow

COLUMNS = SEGMENTATION.width_px
FRAMES_PER_S = 10
# Rows are spaced by how much the view has expanded, not by time: about a metre in a town, and none at a red light.
TRAVEL_PER_ROW = 0.025
STANDING_TRAVEL = 0.001
BRIGHT_HEIGHT = 0.3
LOWEST_HEIGHT = -0.05  # a “skyline” further below the horizon is a smooth road
FEWEST_ROWS = 24
LEAST_SKY = 0.05  # of the columns
ABOVE_HORIZON = 0.015  # a bright pavement can pass for sky, but lies no higher than this


@dataclass(frozen=True)
class HeightImage:
    heights: np.ndarray  # rows × COLUMNS: above the FOE, in frame widths, with the FOE in the middle column
    seen: np.ndarray  # False where the buildings leave the frame
    moments: np.ndarray  # for each row, the time or frame number that it was given
    turns: np.ndarray  # for each row, how far the picture slid sideways, in frame widths

    def __len__(self) -> int:
        return len(self.heights)

    @property
    def fault(self) -> str | None:
        """Why it cannot be searched, if so."""
        if len(self) and (self.seen & (self.heights > ABOVE_HORIZON)).mean() < LEAST_SKY:
            return "there is too little sky"
        return "the camera hardly moves forward" if len(self) < FEWEST_ROWS else None

    def picture(self) -> np.ndarray:
        return (np.tanh(np.maximum(self.heights, 0) / BRIGHT_HEIGHT) * 255).astype(np.uint8)

    def reversed(self) -> "HeightImage":
        return HeightImage(self.heights[::-1], self.seen[::-1], self.moments[::-1], -self.turns[::-1])


@dataclass(frozen=True)
class Observation:
    """What one frame adds."""

    moment: float
    skyline: np.ndarray  # for each column, in frame widths below the frame's centre
    seen: np.ndarray
    flow: Flow


def frame_stride(frame_interval_s: float) -> int:
    """Use every so many frames. Even steps keep the flow from one to the next comparable."""
    return max(1, round(1 / (FRAMES_PER_S * frame_interval_s) - 0.1))


def motion_frame(frame: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(shrink(frame, TRACKING.width_px), cv2.COLOR_BGR2GRAY)
    # A steady mean keeps changes of exposure from looking like motion.
    return cv2.convertScaleAbs(grey, alpha=110 / max(cv2.mean(grey)[0], 10))


def observe(moment: float, previous: np.ndarray, frame: np.ndarray) -> Observation:
    sky = segment_sky(frame)
    rows = skyline_rows(sky)
    skyline = ((rows - len(sky) / 2) / COLUMNS).astype(np.float16)
    return Observation(moment, skyline, rows > 1, optical_flow(motion_frame(previous), motion_frame(frame)))


class HeightImageBuilder:
    """Takes observations in order, and keeps only those in which the camera moved."""

    def __init__(self) -> None:
        self._tracker = FoeTracker()
        self._kept: list[tuple[float, float, float, np.ndarray, np.ndarray, np.ndarray]] = []

    def add(self, seen: Observation) -> None:
        travel, turn = self._tracker.step(seen.flow)
        if travel > STANDING_TRAVEL:
            self._kept.append((seen.moment, travel, turn, self._tracker.foe, seen.skyline, seen.seen))

    def build(self, *, correct_vibration: bool = True) -> HeightImage:
        if len(self._kept) < 2:
            return HeightImage(
                np.zeros((0, COLUMNS), np.float16), np.zeros((0, COLUMNS), bool), np.zeros(0), np.zeros(0)
            )
        moments, travel, turn, foe, skylines, seen = map(np.array, zip(*self._kept, strict=True))
        usual_x, usual_y = np.median(foe, axis=0)
        heights = (foe[:, 1:] if correct_vibration else usual_y) - skylines.astype(np.float32)
        seen &= heights > LOWEST_HEIGHT
        source = np.arange(COLUMNS) + round(float(usual_x) * COLUMNS)
        inside, source = (source >= 0) & (source < COLUMNS), source.clip(0, COLUMNS - 1)
        travelled = np.cumsum(median_filter(travel, 5, mode="nearest"))
        steps = np.arange(travelled[0], travelled[-1], TRAVEL_PER_ROW)
        nearest = np.rint(np.interp(steps, travelled, np.arange(len(travelled)))).astype(int)
        turns = np.diff(np.interp(steps, travelled, np.cumsum(turn)), prepend=turn[0])
        rows = geo.interpolate(steps, travelled, heights[:, source])
        return HeightImage(
            rows.astype(np.float16), seen[nearest][:, source] & inside, np.interp(steps, travelled, moments), turns
        )


def observe_all(frames: Iterable[tuple[float, np.ndarray]]) -> HeightImageBuilder:
    def with_previous() -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
        previous = None
        for moment, frame in frames:
            yield moment, frame if previous is None else previous, frame
            previous = frame

    builder = HeightImageBuilder()
    for observation in parallel_map(lambda item: observe(*item), with_previous()):
        builder.add(observation)
    return builder
