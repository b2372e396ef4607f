"""What is in a picture but not of the scene: a blank, a title card, a stamp."""

import cv2
import numpy as np
from scipy import ndimage

from geoplace.vision.images import shrink

FLAT_LEVELS = 4  # of 255: what compression leaves of one colour
CARD_SHARE = 0.8
# Print differs between two pictures only by its size and place. A scene seen twice never fits so exactly.
PRINT_ERROR_PX = 1.0
PRINT_TURN_DEG = 0.15
PRINT_DRIFT = 0.02  # of the height
PRINT_KEYPOINTS = 8
PRINT_MARGIN = 0.04  # of the longer side
SAME_PICTURE_SHARE = 0.4  # "print" that covers more than this is the picture itself, seen twice
PAINTING_PX = 128


def shows_no_scene(picture: np.ndarray) -> bool:
    """Whether nearly all of it is of one colour, as a black frame or a title card is."""
    pixels = picture[::4, ::4].reshape(-1, 3).astype(np.int16)
    return bool((np.abs(pixels - np.median(pixels, axis=0)) <= FLAT_LEVELS).all(axis=1).mean() > CARD_SHARE)


def shared_print(own: np.ndarray, theirs: np.ndarray, heights_px: tuple[int, int]) -> np.ndarray:
    """Which of these matched points lie on something printed on both pictures."""
    printed = np.zeros(len(own), bool)
    left = np.flatnonzero(np.abs(own[:, 1] / heights_px[0] - theirs[:, 1] / heights_px[1]) < PRINT_DRIFT)
    # Line by line, since a stamp is set anew for each shape of picture.
    while len(left) >= PRINT_KEYPOINTS:
        matrix, kept = cv2.estimateAffinePartial2D(theirs[left], own[left], ransacReprojThreshold=PRINT_ERROR_PX)
        fits = kept.ravel() > 0
        if fits.sum() < PRINT_KEYPOINTS or abs(np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))) > PRINT_TURN_DEG:
            break
        printed[left[fits]], left = True, left[~fits]
    return printed


def stamp_mask(picture: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """A small mask of the print at these points (from 0 to 1), with the plain ground beside it."""
    if not len(points):
        return None
    small, margin = shrink(picture, PAINTING_PX), round(PRINT_MARGIN * PAINTING_PX)
    mask = np.zeros(small.shape[:2], bool)
    mask[*(points * small.shape[1::-1]).astype(int).T[::-1]] = True
    mask = ndimage.maximum_filter(mask, 2 * margin + 1)
    if mask.mean() > SAME_PICTURE_SHARE:
        return None
    is_flat = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) <= FLAT_LEVELS
    beside = ndimage.maximum_filter1d(mask.any(axis=1), 2 * margin + 1)[:, None]
    grown = ndimage.binary_propagation(mask, mask=mask | is_flat & beside)
    return ndimage.minimum_filter(ndimage.maximum_filter(grown, 2 * margin + 3), 2 * margin + 1)


def painted_over(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    paint = cv2.inpaint(shrink(picture, PAINTING_PX), mask.view(np.uint8), 3, cv2.INPAINT_TELEA)
    size = picture.shape[1::-1]
    return np.where(cv2.resize(mask.view(np.uint8), size)[..., None], cv2.resize(paint, size), picture)
