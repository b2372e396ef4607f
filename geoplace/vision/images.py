"""Small operations on whole images."""

import cv2
import numpy as np


def fitted_size(width: int, height: int, longest_px: int) -> tuple[int, int]:
    """The size that fits within `longest_px`; never an enlargement."""
    scale = min(1.0, longest_px / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def shrink(image: np.ndarray, longest_px: int) -> np.ndarray:
    size = fitted_size(image.shape[1], image.shape[0], longest_px)
    return image if size == image.shape[1::-1] else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def to_jpeg(image: np.ndarray, quality: int = 82) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def to_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def from_bytes(content: bytes | memoryview) -> np.ndarray:
    """Decode a picture that GeoPlace itself encoded. Users' photos go through `media.photos`."""
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))


def sharpness(image: np.ndarray) -> float:
    return float(cv2.meanStdDev(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.CV_16S))[1][0, 0])
