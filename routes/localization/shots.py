"""What a video's frames say about each other: where it stands still, and where it was cut."""

import numpy as np

from geoplace.vision.patches import match_patches

SAME_VIEW_SCORE = 0.45  # the patch score of two frames of a drive a few metres apart
CUT_SHARE = 0.55  # of the patch scores of the steps before and after


class Continuity:
    """Takes the frames in order."""

    def __init__(self) -> None:
        self.views: list[int] = []  # frames that show the same share a number
        self._scores: list[float] = []  # of each frame against the one before
        self._last = self._first_of_view = np.zeros(0)

    def add(self, detail: np.ndarray) -> int:
        """Returns the frame's view."""
        step = since = 0.0
        if self.views:
            earlier = [self._last] + [self._first_of_view] * (self._first_of_view is not self._last)
            step, since = match_patches(detail, earlier).scores[[0, -1]]
            self._scores.append(step)
        is_new = since < SAME_VIEW_SCORE
        self.views.append(self.views[-1] + int(is_new) if self.views else 0)
        self._last, self._first_of_view = detail, detail if is_new else self._first_of_view
        return self.views[-1]

    def cuts(self) -> list[int]:
        """The frames that begin a new shot."""
        # Where the camera swings round, or a bus passes, the steps beside it are poor too.
        scores = np.pad(self._scores or [1.0], 1, mode="reflect")
        beside = np.minimum(scores[:-2], scores[2:])
        return (1 + np.flatnonzero(scores[1:-1] < np.minimum(CUT_SHARE * beside, SAME_VIEW_SCORE))).tolist()
