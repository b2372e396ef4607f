"""Which ways a drive looks: one from an ordinary camera, four from a 360° one."""

from dataclasses import dataclass

import numpy as np

from geoplace.vision import panorama
from geoplace.vision.images import shrink

FRAME_PX = 480
PATCHES = 250


@dataclass(frozen=True)
class Facing:
    name: str
    turn_deg: float  # from the direction of travel
    panorama_yaw_deg: float | None = None

    @property
    def backwards(self) -> bool:
        """Looking back and playing backwards is what a drive the other way would see."""
        return self.name == "reverse"

    @property
    def sideways(self) -> bool:
        return self.name in ("left", "right")

    def picture(self, image: np.ndarray) -> np.ndarray:
        if self.panorama_yaw_deg is None:
            return shrink(image, FRAME_PX)
        return panorama.look(image, self.panorama_yaw_deg)


def facings_of(spherical: bool, forward_deg: float = 0.0, rear_facing: bool = False) -> list[Facing]:
    if not spherical:
        return [Facing("reverse", 180) if rear_facing else Facing("forward", 0)]
    turns = {"forward": 0, "reverse": 180, "left": -90, "right": 90}
    return [Facing(name, turn, forward_deg + turn) for name, turn in turns.items()]


def source_px(spherical: bool) -> int:
    """The size at which to decode a drive."""
    return panorama.PANORAMA_PX if spherical else FRAME_PX
