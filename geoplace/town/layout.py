"""The town's streets, buildings and street furniture, in metres east and north of its corner."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import cv2
import numpy as np

from geoplace.foundation import geo
from geoplace.town import facades
from geoplace.town.facades import TILE_PX

# In the open Atlantic, so that no real street lies under the generated ones.
ORIGIN_LAT, ORIGIN_LON = 36.0, -20.0
STREET_HALF_M = 12.0
ROAD_HALF_M = 7.5
DEPTH_M = 12.0
MARGIN_M = 40.0
GROUND_PX_PER_M = 3
ATLAS_COLUMNS = 16
MIP_LEVELS = 4
POST, TREE, FIRST_CAR, FIRST_FACADE = 0, 1, 2, 8  # tiles of the atlas


@dataclass(frozen=True)
class Landmark:
    front: np.ndarray  # the middle of its façade, which faces south over a square
    width_m: float
    height_m: float

    @property
    def footprint(self) -> np.ndarray:
        return rectangle(self.front - (self.width_m / 2, 0), np.array([self.width_m, 0]), np.array([0, DEPTH_M]))


def rectangle(corner: np.ndarray, along: np.ndarray, back: np.ndarray) -> np.ndarray:
    return np.array([corner, corner + along, corner + along + back, corner + back])


def walls_of(outline: np.ndarray, height_m: float, tile: int, gable_m: float = 0.0) -> list[tuple[float, ...]]:
    """Rows of x0, y0, x1, y1, height, gable and tile, for an anticlockwise outline. Every other wall is gabled."""
    ends = np.roll(outline, -1, axis=0)
    return [
        (*a, *b, height_m, gable_m * (side % 2 == 0), tile)
        for side, (a, b) in enumerate(zip(outline, ends, strict=True))
    ]


def to_lon_lat(xy: np.ndarray) -> np.ndarray:
    degrees = np.degrees(xy / geo.EARTH_RADIUS_M)
    return degrees / (np.cos(np.radians(ORIGIN_LAT)), 1) + (ORIGIN_LON, ORIGIN_LAT)


class Town:
    """A grid of blocks. `designs` façades repeat across it; each landmark has its own, of the same parts."""

    def __init__(self, seed: int, blocks: int = 3, landmarks: int = 0, designs: int = 120) -> None:
        self._random = random = np.random.default_rng(seed)
        self._designs = designs
        self.xs, self.ys = (np.cumsum([0, *random.uniform(86, 108, blocks)]) for _ in range(2))
        self.landmarks: list[Landmark] = []
        self.footprints: list[np.ndarray] = []
        self._walls: list[tuple[float, ...]] = []
        self._cables: list[list[float]] = []
        squares = set(random.permutation(blocks * blocks)[:landmarks].tolist())
        # A ring of half blocks closes the outer streets.
        xs, ys = (np.array([-MARGIN_M, *lines, lines[-1] + MARGIN_M]) for lines in (self.xs, self.ys))
        for (column, (west, east)), (row, (south, north)) in product(enumerate(pairwise(xs)), enumerate(pairwise(ys))):
            inner = 0 < column <= blocks and 0 < row <= blocks
            is_square = inner and (column - 1) * blocks + row - 1 in squares
            low, high = np.array([west, south]) + STREET_HALF_M, np.array([east, north]) - STREET_HALF_M
            (self._square if is_square else self._block)(low, high)
        self.walls = np.array(self._walls, np.float32)
        self.cables = np.array(self._cables, np.float32).reshape(-1, 2, 3)
        self.atlas = self._atlas()
        self.ground = self._ground()

    def junction(self, column: int, row: int) -> np.ndarray:
        return np.array([self.xs[column], self.ys[row]])

    def street_plan(self) -> dict[str, Any]:
        """The streets and buildings, as GeoJSON."""
        streets = [_box(x, self.ys[0], x, self.ys[-1], ROAD_HALF_M) for x in self.xs]
        streets += [_box(self.xs[0], y, self.xs[-1], y, ROAD_HALF_M) for y in self.ys]
        land = [_box(0, 0, self.xs[-1], self.ys[-1], MARGIN_M)]
        features = [
            {
                "type": "Feature",
                "properties": {"kind": kind},
                "geometry": {
                    "type": "MultiPolygon",
                    "coordinates": [[to_lon_lat(np.vstack([ring, ring[:1]])).round(6).tolist()] for ring in rings],
                },
            }
            for kind, rings in (("land", land), ("street", streets), ("building", self.footprints))
        ]
        return {"type": "FeatureCollection", "features": features}

    def _block(self, low: np.ndarray, high: np.ndarray) -> None:
        corners = rectangle(low, np.array([high[0] - low[0], 0]), np.array([0, high[1] - low[1]]))
        for side, (start, end) in enumerate(zip(corners, np.roll(corners, -1, axis=0), strict=True)):
            self._row(start, end, DEPTH_M * (side % 2))
            self._furniture(start, end)

    def _square(self, low: np.ndarray, high: np.ndarray) -> None:
        random = self._random
        front = np.array([(low[0] + high[0]) / 2, high[1] - DEPTH_M])
        landmark = Landmark(front, random.uniform(20, 28), random.uniform(13, 18))
        tile = FIRST_FACADE + self._designs + len(self.landmarks)
        self.landmarks.append(landmark)
        self._building(landmark.footprint, landmark.height_m, tile, random.choice([0, 3, 5]))
        half = np.array([landmark.width_m / 2 + 4, 0])
        self._row(np.array([low[0], front[1]]), front - half, 0)
        self._row(front + half, np.array([high[0], front[1]]), 0)

    def _row(self, start: np.ndarray, end: np.ndarray, inset_m: float) -> None:
        random, (length_m, along, back) = self._random, _axes(start, end)
        position_m = inset_m
        while (room_m := length_m - inset_m - position_m) > 6:
            width_m = min(random.uniform(9, 22), room_m)
            if random.random() > 0.1:
                setback_m = random.choice([0, 0, 1, 2.5])
                outline = rectangle(
                    start + along * position_m + back * setback_m, along * width_m, back * (DEPTH_M - setback_m)
                )
                tile = FIRST_FACADE + int(random.integers(self._designs))
                self._building(outline, random.uniform(6, 17), tile, random.choice([0, 0, 2, 4]))
            position_m += width_m

    def _building(self, outline: np.ndarray, height_m: float, tile: int, gable_m: float) -> None:
        self.footprints.append(outline)
        self._walls += walls_of(outline, height_m, tile, gable_m)

    def _furniture(self, start: np.ndarray, end: np.ndarray) -> None:
        random, (length_m, along, back) = self._random, _axes(start, end)
        for position_m in random.uniform(0, length_m, int(length_m // 22)):
            foot = start + along * position_m - back * 3.5
            if random.random() < 0.3:
                self._walls += walls_of(rectangle(foot, along * 2.2, back * 2.2), random.uniform(3, 6), TREE, 3)
                continue
            height_m = random.uniform(7, 11)
            self._walls += walls_of(rectangle(foot, along * 0.35, back * 0.35), height_m, POST)
            if random.random() < 0.3:
                across = foot - back * (2 * STREET_HALF_M - 3.5) + along * random.uniform(-8, 8)
                self._cables.append([*foot, height_m, *across, height_m - 1])

    def _atlas(self) -> np.ndarray:
        """Every texture in one picture, with ever smaller copies of it stacked below."""
        random = self._random
        styles = [facades.window_style(random) for _ in range(16)]
        tiles = [facades.plain(random, (60, 60, 60)), facades.plain(random, (45, 95, 55), 16)]
        for _ in range(FIRST_CAR, FIRST_FACADE):
            tiles.append(facades.plain(random, facades.colour(random, 40, 200, 70)))
            tiles[-1][30:130, 40:280] = tiles[-1][270:] = 35
        tiles += [facades.facade(random, styles, ornaments=1) for _ in range(self._designs)]
        tiles += [facades.facade(random, styles, ornaments=3) for _ in self.landmarks]
        tiles += [tiles[0]] * (-len(tiles) % ATLAS_COLUMNS)
        sheet = (
            np.array(tiles)
            .reshape(-1, ATLAS_COLUMNS, TILE_PX, TILE_PX, 3)
            .swapaxes(1, 2)
            .reshape(-1, ATLAS_COLUMNS * TILE_PX, 3)
        )
        atlas, top = np.zeros((2 * len(sheet), *sheet.shape[1:]), np.uint8), 0
        for _ in range(MIP_LEVELS):
            atlas[top : top + len(sheet), : sheet.shape[1]] = sheet
            top, sheet = top + len(sheet), cv2.resize(sheet, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return atlas

    def _ground(self) -> np.ndarray:
        def px(metres: float) -> int:
            return round((metres + MARGIN_M) * GROUND_PX_PER_M)

        ground = np.full((px(self.ys[-1] + MARGIN_M), px(self.xs[-1] + MARGIN_M)), 150, np.uint8)
        for plane, lines in ((ground, self.ys), (ground.T, self.xs)):
            for line in lines:
                plane[px(line - ROAD_HALF_M) : px(line + ROAD_HALF_M)] = 88
                plane[px(line), np.arange(plane.shape[1]) % 24 < 10] = 215
        grain = cv2.resize(facades.mottle(self._random, 512, 512, 32, 4), ground.shape[::-1])
        return cv2.cvtColor(cv2.convertScaleAbs(ground + 4 * grain), cv2.COLOR_GRAY2BGR)


def _axes(start: np.ndarray, end: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """A side's length, its direction, and the direction away from its street."""
    length_m = float(np.linalg.norm(end - start))
    along = (end - start) / length_m
    return length_m, along, np.array([-along[1], along[0]])


def _box(west: float, south: float, east: float, north: float, margin_m: float) -> np.ndarray:
    size = np.diag([east - west + 2 * margin_m, north - south + 2 * margin_m])
    return rectangle(np.array([west, south]) - margin_m, size[0], size[1])
