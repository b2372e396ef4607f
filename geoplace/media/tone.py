"""Bring HDR video (ITU-R BT.2100) down to the ordinary range that the references were filmed in."""

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves
# BT.2020 primaries to BT.709, for pixels in BGR order.
TO_BT709 = np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]], np.float32)
PAPER_WHITE_NITS = 203
KNEE = 0.5


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """16-bit HDR pixels to 8-bit ones."""
    light = np.maximum(cv2.transform(_light(transfer)[signal >> 4], TO_BT709), 0)
    # Highlights above the knee are squeezed, not clipped, so that a bright sky keeps its edge.
    excess = np.maximum(light - KNEE, 0)
    light += excess / (1 + excess / (1 - KNEE)) - excess
    return cv2.convertScaleAbs(cv2.pow(light, 1 / 2.4), alpha=255)


@cache
def _light(transfer: int) -> np.ndarray:
    """Display light for each 12-bit signal value, with paper white at one."""
    signal = np.linspace(0, 1, 4096)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / PAPER_WHITE_NITS).astype(np.float32)
