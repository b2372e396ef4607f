"""Cut ordinary perspective views out of an equirectangular panorama."""

from functools import lru_cache

import cv2
import numpy as np

FIELD_OF_VIEW_DEG = 80.0
VIEW_SIZE_PX = (480, 300)
# At this width a panorama has as many pixels to the degree as the middle of a view.
PANORAMA_PX = 1920
FACADE_PANORAMA_PX = 3072


def look(
    panorama: np.ndarray, yaw_deg: float, pitch_deg: float = 0.0, size_px: tuple[int, int] = VIEW_SIZE_PX
) -> np.ndarray:
    """The view `yaw_deg` to the right of the panorama's centre."""
    maps = _maps(panorama.shape[1], panorama.shape[0], yaw_deg, pitch_deg, size_px)
    return cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def look_at_facade(panorama: np.ndarray, yaw_deg: float) -> np.ndarray:
    """A view as a visitor would photograph a building: larger, and tilted up."""
    return look(panorama, yaw_deg, 12, (768, 576))


@lru_cache(maxsize=16)
def _maps(
    panorama_width: int, panorama_height: int, yaw_deg: float, pitch_deg: float, size_px: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    width, height = size_px
    focal_px = width / 2 / np.tan(np.radians(FIELD_OF_VIEW_DEG / 2))
    right, up = np.meshgrid(np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height))
    pitch = np.radians(pitch_deg)
    ahead, up = focal_px * np.cos(pitch) - up * np.sin(pitch), focal_px * np.sin(pitch) + up * np.cos(pitch)
    across = ((np.degrees(np.arctan2(right, ahead)) + yaw_deg) / 360 + 0.5) % 1
    down = 0.5 - np.arctan2(up, np.hypot(right, ahead)) / np.pi
    x, y = across * panorama_width - 0.5, down * panorama_height - 0.5
    return cv2.convertMaps(x.astype(np.float32), y.astype(np.float32), cv2.CV_16SC2)
