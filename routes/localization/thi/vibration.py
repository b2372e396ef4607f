"""Track the focus of expansion (FOE) with a particle filter. It rises and falls as the car pitches.

Positions are in frame widths from the frame's centre.
"""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Tracking:
    width_px: int = 320
    corners: int = 120
    particles: int = 100
    first_spread: float = 0.06
    drift: float = 0.003  # for each frame, beyond what the flow explains
    flow_noise: float = 0.0012
    independent_vectors: float = 12.0  # flow errors are correlated, so all the vectors count as this many
    nearest_radius: float = 0.06  # closer to the FOE, expansion cannot be measured


TRACKING = Tracking()


@dataclass(frozen=True)
class Flow:
    points: np.ndarray
    moves: np.ndarray


def optical_flow(before: np.ndarray, after: np.ndarray) -> Flow:
    """Between two grey frames."""
    corners = cv2.goodFeaturesToTrack(before, TRACKING.corners, 0.01, 8)
    if corners is None:
        return Flow(np.zeros((0, 2)), np.zeros((0, 2)))
    moved, found, error = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(11, 11), maxLevel=3)
    kept = (found.ravel() > 0) & (error.ravel() < 20)
    points, size = corners.reshape(-1, 2)[kept], np.array(before.shape[::-1], np.float32)
    return Flow((points + 0.5 - size / 2) / size[0], (moved.reshape(-1, 2)[kept] - points) / size[0])


class FoeTracker:
    """Each particle is a position of the FOE; it gains weight when the lines of the flow pass through it."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._particles = self._random.normal(0, TRACKING.first_spread, (TRACKING.particles, 2)).astype(np.float32)

    @property
    def foe(self) -> np.ndarray:
        return self._particles.mean(axis=0)

    def step(self, flow: Flow) -> tuple[float, float]:
        """Move on by one frame. Returns the camera's travel, as a share of the distance to what it sees, and turn."""
        if len(flow.points) < 8:
            return 0.0, 0.0
        spread = np.where(self._random.random((TRACKING.particles, 1)) < 0.1, 8, 1) * TRACKING.drift
        particles = self._particles + (spread * self._random.standard_normal(self._particles.shape)).astype(np.float32)
        outward = flow.points - particles[:, None]
        radius = np.hypot(outward[..., 0], outward[..., 1]) + 1e-6
        normal = outward[..., ::-1] * np.array([-1, 1], np.float32) / radius[..., None]
        sideways = (normal * flow.moves).sum(axis=-1)
        # Pitching and turning shift the whole picture. The shift that best fits each particle is taken off first.
        noise = TRACKING.flow_noise + 0.05 * np.hypot(*flow.moves.T)
        trust = np.ones_like(sideways)
        for _ in range(3):
            weighted = (normal * (trust / noise)[..., None]).swapaxes(1, 2)
            shift = np.linalg.solve(weighted @ normal + np.eye(2), weighted @ sideways[..., None])
            trust = 1 / (1 + ((sideways - (normal @ shift)[..., 0]) / noise) ** 2)
        weights = np.exp(TRACKING.independent_vectors * np.log(trust).mean(axis=1))
        best = int(weights.argmax())
        # The FOE pitches with the picture, but a turning car still heads where it points.
        particles[:, 1] += shift[:, 1, 0]
        draws = (self._random.random() + np.arange(TRACKING.particles)) / TRACKING.particles
        self._particles = particles[
            np.searchsorted(np.cumsum(weights) / weights.sum(), draws).clip(max=len(weights) - 1)
        ].clip(-0.3, 0.3)
        expansion = ((flow.moves - shift[best, :, 0]) * outward[best]).sum(axis=1) / radius[best] ** 2
        measurable = (radius[best] > TRACKING.nearest_radius) & (trust[best] > 0.3)
        return abs(float(np.median(expansion[measurable]))) if measurable.any() else 0.0, float(shift[best, 0, 0])
