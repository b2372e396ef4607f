"""Other looks at a picture, made by warping it."""

from collections.abc import Iterator

import cv2
import numpy as np


def warped(
    image: np.ndarray, yaw_deg: float, pitch_deg: float, roll_deg: float, zoom: float, shift: np.ndarray | float = 0.0
) -> np.ndarray:
    """The picture as a flat wall, seen from another side. `shift` is in shares of its size."""
    size = np.array(image.shape[1::-1], float)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    rotation = cv2.Rodrigues(np.radians([pitch_deg, yaw_deg, roll_deg]))[0]
    wall = (corners - size / 2) @ rotation[:, :2].T
    seen = zoom * wall[:, :2] / (1 + wall[:, 2:] / (2 * size.max())) + size * (0.5 + shift)
    homography = cv2.getPerspectiveTransform(corners.astype(np.float32), seen.astype(np.float32))
    source = cv2.GaussianBlur(image, (0, 0), 0.4 / zoom) if zoom < 0.8 else image
    return cv2.warpPerspective(source, homography, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def virtual_pan(image: np.ndarray) -> Iterator[np.ndarray]:
    """Lets a single photo be followed like a pan, so that only its steady keypoints remain."""
    for step in (-2, -1, 0, 1, 2):
        yield warped(image, 12 * step, 4 * step, 2 * step, 1 - 0.06 * abs(step)) if step else image


def snapshot(image: np.ndarray, seed: int) -> np.ndarray:
    """What a visitor might take: part of the place, from one side, nearer or farther, in other light."""
    random = np.random.default_rng(seed)
    angles = random.uniform(-1, 1, 3) * (40, 15, 8)
    view = warped(image, angles[0], angles[1], angles[2], 2 ** random.uniform(-1, 0.6), random.uniform(-0.2, 0.2, 2))
    light = (np.linspace(0, 1, 256) ** 2 ** random.uniform(-0.7, 0.7) * 255).astype(np.uint8)
    return cv2.add(cv2.LUT(view, light), random.integers(0, 12, view.shape, np.uint8))
