"""An operator's own ONNX image descriptor, such as MegaLoc, in place of pooled patches for retrieving route frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from geoplace.foundation.arrays import Packable, unit
from geoplace.foundation.errors import GeoPlaceError
from geoplace.vision.backbone import PIXEL_DEVIATION, PIXEL_MEAN
from geoplace.vision.pooling import DIMENSIONS, whitening
from geoplace.vision.runtime import open_session

DEFAULT_SIDE_PX = 322  # for a graph that takes any size


@dataclass(frozen=True)
class Projection(Packable):
    """Fitted to the catalogue, so that a descriptor of any length fits the index."""

    mean: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Projection":
        return cls(vectors.mean(axis=0), whitening(vectors - vectors.mean(axis=0), DIMENSIONS))

    def encode(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        return unit((np.stack(vectors) - self.mean) @ self.whitening)


def embed(graph: Path, image: np.ndarray) -> np.ndarray:
    """The graph takes 1 × 3 × height × width RGB, normalised as for ImageNet. Its first output is the descriptor."""
    session = _session(graph, graph.stat().st_mtime_ns)
    port = session.get_inputs()[0]
    height, width = (side if isinstance(side, int) else DEFAULT_SIDE_PX for side in port.shape[2:])
    pixels = (
        cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)[..., ::-1] - PIXEL_MEAN
    ) / PIXEL_DEVIATION
    return unit(
        session.run(None, {port.name: np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])})[0]
        .ravel()
        .astype(np.float32)
    )


@lru_cache(maxsize=2)
def _session(graph: Path, version: int) -> onnxruntime.InferenceSession:
    try:
        session = open_session(graph, threads=1, use_gpu=True)
    except Exception as error:
        raise GeoPlaceError(f"The descriptor {graph.name} is not an ONNX graph that can be run: {error}") from error
    ports = session.get_inputs()
    if len(ports) != 1 or len(ports[0].shape) != 4 or ports[0].type != "tensor(float)":
        raise GeoPlaceError(f"The descriptor {graph.name} must have one input: floats, batch × 3 × height × width.")
    return session
