"""Describe an image with the backbone: one vector for the whole, and two bit strings for each patch."""

import math
import threading
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
import onnxruntime

from geoplace.foundation.arrays import unit
from geoplace.foundation.parallel import cores
from geoplace.vision import dinov2
from geoplace.vision.dinov2 import PATCH_PX, WIDTH
from geoplace.vision.runtime import GPU_PROVIDERS, gpu_providers, open_session

PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
PIXEL_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
PATCH_BYTES = WIDTH // 8

_loading = threading.Lock()


@dataclass(frozen=True)
class Description:
    """Signs match as well as the full numbers do, need no fitting to a catalogue, and take 1/32 of the room."""

    whole: np.ndarray  # the class token, of length one
    meaning: np.ndarray  # rows × columns × PATCH_BYTES: signs of the last layer's tokens
    detail: np.ndarray  # the same shape: signs of an earlier layer's attention values


def describe(image: np.ndarray, patches: int, *, alone: bool = False) -> Description:
    """With `alone`, use every core; otherwise use one, which is faster when threads describe many images."""
    last, values, grid = tokens(image, patches, cores() if alone else 1)
    return Description(unit(last[0]), _signs(last[1:], grid), _signs(values[1:], grid))


def tokens(image: np.ndarray, patches: int, threads: int) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    rows, columns = grid = patch_grid(image, patches)
    shrinking = image.shape[1] > columns * PATCH_PX
    size = (columns * PATCH_PX, rows * PATCH_PX)
    resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
    pixels = cv2.cvtColor(resized, cv2.COLOR_BGR2RGB).reshape(rows, PATCH_PX, columns, 3 * PATCH_PX).swapaxes(1, 2)
    flat = np.zeros((1, 1 + rows * columns, 3 * PATCH_PX**2), np.float32)
    flat[0, 1:] = pixels.reshape(rows * columns, -1)
    flat[0, 1:] -= np.tile(PIXEL_MEAN, PATCH_PX**2)
    flat[0, 1:] /= np.tile(PIXEL_DEVIATION, PATCH_PX**2)
    with _loading:
        session = _session(threads)
    last, values = session.run(None, {"patches": flat, "positions": _positions(rows, columns)})
    return last[0], values[0], grid


def patch_grid(image: np.ndarray, patches: int) -> tuple[int, int]:
    """Rows and columns that make about `patches` patches at the image's own aspect ratio."""
    rows = min(max(round(math.sqrt(patches * image.shape[0] / image.shape[1])), 3), patches // 3)
    return rows, round(patches / rows)


@cache
def _session(threads: int) -> onnxruntime.InferenceSession:
    if gpu_providers():
        # The 8-bit operators run only on a CPU.
        session = open_session(dinov2.model_files(quantised=False)[0], threads, use_gpu=True)
        if session.get_providers()[0] in GPU_PROVIDERS:
            return session
    return open_session(dinov2.model_files()[0], threads, use_gpu=False)


@lru_cache(maxsize=16)
def _positions(rows: int, columns: int) -> np.ndarray:
    learned = np.fromfile(dinov2.model_files()[1], np.float32).reshape(-1, WIDTH)
    side = math.isqrt(len(learned) - 1)
    planes = learned[1:].T.reshape(WIDTH, side, side)
    resized = np.stack([cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes], -1)
    return np.vstack([learned[:1], resized.reshape(-1, WIDTH)])[None]


def _signs(patch_tokens: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    # Taking off the image's mean takes off much of its light and weather.
    return np.packbits(patch_tokens > patch_tokens.mean(axis=0), axis=1).reshape(*grid, PATCH_BYTES)


def patches_from_bytes(content: bytes | memoryview, rows: int) -> np.ndarray:
    return np.frombuffer(content, np.uint8).reshape(rows, -1, PATCH_BYTES)
