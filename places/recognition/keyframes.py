"""Choose the pictures of a recording that are worth keeping: sharp ones, each showing something new."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from geoplace.media.video import TimedImage
from geoplace.vision.backbone import Description
from geoplace.vision.images import sharpness
from geoplace.vision.patches import match_patches

# The patch score of two frames of a pan that overlap by about four fifths.
SAME_VIEW_SCORE = 0.6
COMPARED_VIEWS = 20


def sharpest(frames: Iterable[TimedImage], span_s: float) -> Iterator[np.ndarray]:
    for _, span in groupby(frames, key=lambda frame: frame.time_s // span_s):
        yield max((frame.image for frame in span), key=sharpness)


def distinct(views: Iterable[tuple[np.ndarray, Description]]) -> Iterator[tuple[np.ndarray, Description]]:
    kept: list[np.ndarray] = []
    for image, description in views:
        if not kept or match_patches(description.detail, kept[-COMPARED_VIEWS:]).scores.max() < SAME_VIEW_SCORE:
            kept.append(description.detail)
            yield image, description
