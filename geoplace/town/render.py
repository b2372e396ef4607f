"""Draw the town by casting one ray for each column of pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from geoplace.town import facades, layout
from geoplace.town.facades import TILE_PX, Colour
from geoplace.town.layout import Town

EYE_M = 1.6
SIGHT_M = 260.0
WALLS_PER_COLUMN = 8
SKY_SIZE_PX = (1440, 360)


@dataclass(frozen=True)
class Weather:
    zenith: Colour
    horizon: Colour
    cloud: Colour
    cloud_cover: float
    light: tuple[float, float, float]
    sun_deg: float
    shadow: float


WEATHERS = {
    "sunny": Weather((225, 165, 105), (245, 222, 195), (250, 250, 250), 0.35, (1.0, 1.03, 1.08), 170, 0.2),
    "overcast": Weather((215, 208, 202), (232, 230, 226), (178, 172, 168), 0.6, (0.84, 0.82, 0.8), 0, 0.04),
    "morning": Weather((230, 190, 150), (215, 225, 245), (225, 232, 250), 0.5, (0.8, 0.9, 1.0), 95, 0.28),
    "silhouette": Weather((95, 62, 48), (80, 95, 135), (70, 66, 84), 0.4, (0.012, 0.012, 0.012), 0, 0.0),
    "dusk": Weather((135, 95, 75), (115, 135, 185), (105, 98, 120), 0.45, (0.36, 0.33, 0.38), 265, 0.2),
}


@dataclass(frozen=True)
class Lens:
    width: int = 480
    height: int = 270
    field_of_view_deg: float = 80.0  # across; 360 makes it equirectangular
    horizon: float = 0.6  # from the top

    @property
    def spherical(self) -> bool:
        return self.field_of_view_deg == 360

    def rays(self, pitch_deg: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column's angle and length, and each row's rise: a pixel's slope is its rise over its length."""
        across, down = np.arange(self.width) + 0.5 - self.width / 2, np.arange(self.height) + 0.5
        if self.spherical:
            elevation = np.clip(np.pi * (0.5 - down / self.height) + np.radians(pitch_deg), -1.56, 1.56)
            return across * 2 * np.pi / self.width, np.ones(self.width), np.tan(elevation)
        focal_px = self.width / 2 / np.tan(np.radians(self.field_of_view_deg / 2))
        horizon_px = self.horizon * self.height + focal_px * np.tan(np.radians(pitch_deg))
        return np.arctan2(across, focal_px), np.hypot(across, focal_px), horizon_px - down


class Scene:
    """The town on one day: its weather, clouds and parked cars."""

    def __init__(self, town: Town, weather: str = "sunny", seed: int = 0) -> None:
        self.town, self.weather = town, WEATHERS[weather]
        random = np.random.default_rng(seed)
        self.walls = np.vstack([town.walls, _parked_cars(town, random)]).astype(np.float32)
        upness = np.linspace(0, 1, SKY_SIZE_PX[1])[:, None, None] ** 0.5
        clear = np.array(self.weather.horizon) * (1 - upness) + np.array(self.weather.zenith) * upness
        half = facades.mottle(random, SKY_SIZE_PX[0] // 6, SKY_SIZE_PX[1], 10)
        noise = np.hstack([half, half[:, ::-1]])  # so that there is no seam
        cloud = np.clip(cv2.resize(noise, SKY_SIZE_PX) + 4 * self.weather.cloud_cover - 1.8, 0, 1)[..., None]
        self.sky = (clear * (1 - cloud) + np.array(self.weather.cloud) * cloud).astype(np.uint8)

    def render(self, lens: Lens, xy: np.ndarray, heading_deg: float, pitch_deg: float = 0.0) -> np.ndarray:
        # Arrays are columns × rows until the end, so that each wall's pixels in a column are one run.
        angles, lengths, rises = lens.rays(pitch_deg)
        azimuths = angles + np.radians(heading_deg)
        directions = np.column_stack([np.sin(azimuths), np.cos(azimuths)]).astype(np.float32)
        slopes = rises.astype(np.float32) / lengths.astype(np.float32)[:, None]
        horizon = int(np.clip((rises > 0).sum(), 1, lens.height - 1))
        image = np.concatenate(
            [self._sky(azimuths, slopes[:, :horizon]), self._ground(xy, directions, slopes[:, horizon:])], axis=1
        )
        self._draw_cables(image, xy, azimuths, lengths, rises)
        self._draw_walls(image, xy, directions, slopes, lengths, rises, float(np.abs(np.diff(angles)).mean()))
        return cv2.GaussianBlur(cv2.transpose(image), (3, 3), 0.55)

    def _sky(self, azimuths: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        across = np.repeat(
            (azimuths / (2 * np.pi) % 1 * SKY_SIZE_PX[0]).astype(np.float32)[:, None], slopes.shape[1], axis=1
        )
        return cv2.remap(
            self.sky,
            across,
            slopes / (1 + slopes) * (SKY_SIZE_PX[1] - 1),
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )

    def _ground(self, xy: np.ndarray, directions: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        reach_px = EYE_M * layout.GROUND_PX_PER_M / np.maximum(-slopes, 1e-3)
        x, y = (
            np.float32((xy[axis] + layout.MARGIN_M) * layout.GROUND_PX_PER_M) + directions[:, axis, None] * reach_px
            for axis in (0, 1)
        )
        ground = cv2.remap(self.town.ground, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.transform(ground, np.diag(self.weather.light))

    def _draw_cables(
        self, image: np.ndarray, xy: np.ndarray, azimuths: np.ndarray, lengths: np.ndarray, rises: np.ndarray
    ) -> None:
        cables = self.town.cables[np.linalg.norm(self.town.cables[:, 0, :2] - xy, axis=1) < 70]
        share = np.linspace(0, 1, 24)[:, None]
        for start, end in cables:
            points = start + (end - start) * share - (*xy, EYE_M)
            bearing = (
                (np.arctan2(points[:, 0], points[:, 1]) - azimuths.mean() + np.pi) % (2 * np.pi)
                - np.pi
                + azimuths.mean()
            )
            columns = np.searchsorted(azimuths, bearing)
            seen = (columns > 0) & (columns < len(azimuths))
            if seen.sum() > 1 and np.ptp(bearing[seen]) < np.pi:
                rise = (
                    (points[seen, 2] - 3 * (share * (1 - share))[seen, 0])
                    / np.hypot(*points[seen, :2].T)
                    * lengths[columns[seen]]
                )
                line = np.column_stack([np.where(rise > rises[0], -2, np.searchsorted(-rises, -rise)), columns[seen]])
                cv2.polylines(image, [line.astype(np.int32)], False, (45, 45, 45), 1, cv2.LINE_AA)

    def _draw_walls(
        self,
        image: np.ndarray,
        xy: np.ndarray,
        directions: np.ndarray,
        slopes: np.ndarray,
        lengths: np.ndarray,
        rises: np.ndarray,
        column_rad: float,
    ) -> None:
        walls, distance, share = self._hits(xy, directions)
        height = walls[..., 4] + walls[..., 5] * (1 - np.abs(2 * share - 1))
        # Each wall shows only above those before it.
        tops = np.maximum.accumulate(np.where(distance < SIGHT_M, (height - EYE_M) / distance, -9), axis=1)
        foot = -EYE_M / distance[:, :1]
        edges = np.searchsorted(-rises, -np.hstack([foot, np.maximum(tops, foot)]) * lengths[:, None])[:, ::-1]
        runs = np.diff(edges, axis=1, prepend=0, append=len(rises)).ravel()

        def spread(values: np.ndarray) -> np.ndarray:
            padded = np.zeros((len(values), WALLS_PER_COLUMN + 2), np.float32)
            padded[:, -2:0:-1] = values
            return np.repeat(padded.ravel(), runs).reshape(slopes.shape)

        span = walls[..., 2:4] - walls[..., :2]
        width_m = np.linalg.norm(span, axis=-1)
        facing = np.abs(span[..., 0] * directions[:, 1:] - span[..., 1] * directions[:, :1]) / width_m
        texels = distance * column_rad * TILE_PX / np.sqrt(width_m * walls[..., 4] * np.maximum(facing, 0.05))
        shrink = 0.5 ** np.clip(np.round(np.log2(texels)), 0, layout.MIP_LEVELS - 1)
        tile_row, tile_column = np.divmod(walls[..., 6], layout.ATLAS_COLUMNS)
        side_px = TILE_PX * shrink
        tile_top = len(self.town.atlas) * (1 - shrink) + tile_row * side_px
        px_per_m = (side_px - 1) / walls[..., 4]
        y = spread(tile_top + (walls[..., 4] - EYE_M) * px_per_m) - spread(distance * px_per_m) * slopes
        x = spread(tile_column * side_px + share * (side_px - 1))
        sun = np.radians(self.weather.sun_deg)
        shade = spread(
            200
            * (
                1
                - self.weather.shadow * (1 - (span[..., 1] * np.sin(sun) - span[..., 0] * np.cos(sun)) / width_m) * 0.8
            )
        ).astype(np.uint8)
        texture = cv2.remap(self.town.atlas, x, np.maximum(y, spread(tile_top)), cv2.INTER_LINEAR)
        lit = cv2.multiply(texture, cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR), scale=1 / 200)
        cv2.copyTo(cv2.transform(lit, np.diag(self.weather.light)), shade, image)

    def _hits(self, xy: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each column, its nearest walls, their distances, and how far along each the ray meets it."""
        start, span = self.walls[:, :2] - xy.astype(np.float32), self.walls[:, 2:4] - self.walls[:, :2]
        offset = start[:, 0] * span[:, 1] - start[:, 1] * span[:, 0]
        middle = directions[len(directions) // 2]
        range_m = np.linalg.norm(start, axis=1)
        in_view = start @ middle + 30 > range_m * float(directions[0] @ middle)
        # Things too low or too thin to matter from afar are left out.
        sight_m = np.where(self.walls[:, 6] < layout.FIRST_FACADE, 90, SIGHT_M)
        near_street = (np.abs(start).min(axis=1) < 40) | (range_m < 90)
        chosen = np.flatnonzero((offset < 0) & in_view & (range_m < sight_m) & near_street)
        chosen = np.append(chosen, [0] * WALLS_PER_COLUMN).astype(int)
        normals = directions[:, ::-1] * np.array([-1, 1], np.float32)
        crossing = normals @ span[chosen].T
        with np.errstate(divide="ignore", invalid="ignore"):
            distance, share = offset[chosen] / crossing, -(normals @ start[chosen].T) / crossing
        distance[~((distance > 0.1) & (share >= 0) & (share <= 1))] = SIGHT_M
        distance[:, -WALLS_PER_COLUMN:] = SIGHT_M
        nearest = np.argsort(distance, axis=1)[:, :WALLS_PER_COLUMN]
        share = np.nan_to_num(np.take_along_axis(share, nearest, axis=1)).clip(0, 1)
        return self.walls[chosen[nearest]], np.take_along_axis(distance, nearest, axis=1), share


def _parked_cars(town: Town, random: np.random.Generator) -> np.ndarray:
    walls = []
    for axis, (lines, crossings) in enumerate(((town.xs, town.ys), (town.ys, town.xs))):
        for line in lines:
            for along_m in random.uniform(0, crossings[-1], int(crossings[-1] // 25)):
                if np.abs(crossings - along_m).min() > 18:
                    corner = np.array([line + random.choice([-8.3, 6.5]), along_m])[:: 1 - 2 * axis]
                    size = np.diag(np.array([1.8, 4.3])[:: 1 - 2 * axis])
                    tile = int(random.integers(layout.FIRST_CAR, layout.FIRST_FACADE))
                    walls += layout.walls_of(
                        layout.rectangle(corner, size[0], size[1]), random.uniform(1.65, 2.2), tile
                    )
    return np.array(walls).reshape(-1, 7)
