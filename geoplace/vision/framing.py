"""Undo what an editor did to a picture: bars, a banner or a blurred copy around it, mirroring, a turn."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

MOST_PICTURES = 12
# A border is a straight edge that stands out from the lines beside it, over most of the frame.
BORDER_CONTRAST = 3.0
BESIDE_LINES = 3
BORDER_LENGTH = 0.75
BEYOND_DETAIL = 0.25  # the most that what lies beyond a border may have, as a share of the picture's
LEAST_SHARE = 0.2  # of the frame's side

Window = tuple[slice, slice]


class Orientation(NamedTuple):
    """What was done to a picture: first mirrored, then turned clockwise."""

    turned_deg: int = 0
    mirrored: bool = False

    def undo(self, picture: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(picture, self.turned_deg // 90)[:, :: -1 if self.mirrored else 1])


def picture_window(pictures: Sequence[np.ndarray]) -> Window:
    """The rows and columns that hold the picture, in all of these frames."""
    chosen = pictures[:: len(pictures) // (MOST_PICTURES + 1) + 1]
    grey = np.stack([cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in chosen]).astype(np.int16)
    rows = _between_borders(grey)
    columns = _between_borders(grey[:, rows].swapaxes(1, 2))
    # A picture that is framed on all sides has no border across the whole width until the sides are gone.
    return (rows if columns == slice(0, grey.shape[2]) else _between_borders(grey[:, :, columns])), columns


def _between_borders(grey: np.ndarray) -> slice:
    """`grey` is frames × lines × pixels."""
    lines, grey = grey.shape[1], grey[:, :, ::2]
    # Scaling smears a border over two lines.
    steps = np.abs(grey[:, 2:] - grey[:, :-2]).mean(axis=0)
    padded = np.pad(steps, ((BESIDE_LINES, BESIDE_LINES), (0, 0)), mode="reflect")
    above, below = padded[: len(steps)], padded[-len(steps) :]
    stands_out = (steps > BORDER_CONTRAST * np.minimum(above, below) + 1) & (steps > np.maximum(above, below))
    borders = 1 + np.flatnonzero(stands_out.mean(axis=1) > BORDER_LENGTH)
    # Captions fill few lines, so a quantile over the lines passes them by.
    detail = np.abs(np.diff(grey, 2, axis=2)).mean(axis=(0, 2))
    spans = [
        slice(start, stop)
        for start in [0, *(borders + 1).tolist()]
        for stop in [*borders.tolist(), lines]
        if stop - start >= LEAST_SHARE * lines
    ]

    def is_framed(span: slice) -> bool:
        beyond = [np.median(part) for part in (detail[: span.start], detail[span.stop :]) if len(part)]
        return max(beyond, default=-1) < BEYOND_DETAIL * np.median(detail[span])

    return min(filter(is_framed, spans), key=lambda span: span.stop - span.start)
