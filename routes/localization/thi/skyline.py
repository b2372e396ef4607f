"""The silhouette of the buildings in one frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from routes.localization.thi.graph_cut import graph_cut


@dataclass(frozen=True)
class Segmentation:
    width_px: int = 240
    lowest_sky: float = 0.7  # of the frame's height
    # Contrast across two pixels, as a share of the sky's brightness. Clouds stay below it; buildings do not.
    smooth_contrast: float = 0.12
    cloud_brightness: float = 0.95
    cloud_quantile: float = 0.25
    cloud_odds: float = 1.0
    regularisation: float = 0.7  # weak, so that lamp posts stay
    edge_contrast: float = 0.06
    texture_weight: float = 1.0
    cable_px: int = 5  # the length of the thin median filter


SEGMENTATION = Segmentation()
BINS = 24
SQUARE = np.ones((3, 3), np.uint8)


def segment_sky(frame: np.ndarray) -> np.ndarray:
    """A mask of the sky, `SEGMENTATION.width_px` wide: a graph cut between two colour models learnt from the frame."""
    height = max(8, round(frame.shape[0] * SEGMENTATION.width_px / frame.shape[1]))
    whole = cv2.resize(frame, (SEGMENTATION.width_px, height), interpolation=cv2.INTER_AREA)
    mask = np.zeros(whole.shape[:2], np.uint8)
    top = whole[: round(SEGMENTATION.lowest_sky * height)]
    # Exposure is taken out first, so that every threshold holds at dusk too.
    black = float(np.quantile(top[::3, ::3].min(axis=2), 0.02))
    white = float(np.quantile(top[: len(top) // 2 : 2, ::2].max(axis=2), 0.97))
    stretch = 240 / max(white - black, 30)
    top = cv2.addWeighted(top, stretch, top, 0, -black * stretch)
    clear = remove_cables(top)
    contrast = _largest_channel(cv2.morphologyEx(clear, cv2.MORPH_GRADIENT, SQUARE)) / np.float32(240)
    bins = _colour_bins(clear)
    seeds = _sky_seeds(clear, bins, contrast)
    if not seeds.any():
        return mask
    gain = _colour_odds(clear, bins, seeds) + SEGMENTATION.texture_weight * _smoothness(contrast) + 3 * seeds
    weights = (
        SEGMENTATION.regularisation
        * np.exp(_largest_channel(cv2.absdiff(first, second)) / np.float32(-240 * SEGMENTATION.edge_contrast))
        for first, second in ((clear[:, 1:], clear[:, :-1]), (clear[1:], clear[:-1]))
    )
    sky = graph_cut(gain, *weights).astype(np.uint8)
    # Opening the sky joins up the pieces of a thin object, and parts the sky from bright walls that it just touches.
    mask[: len(sky)] = _touching(cv2.morphologyEx(sky, cv2.MORPH_OPEN, SQUARE), seeds)
    return mask


def remove_cables(image: np.ndarray) -> np.ndarray:
    """A median over a tall, thin window: it wipes out what runs across the sky, and keeps what stands."""
    reach = SEGMENTATION.cable_px // 2
    padded = cv2.copyMakeBorder(image, reach, reach, 0, 0, cv2.BORDER_REFLECT_101)
    rows = [padded[shift : shift + len(image)] for shift in range(SEGMENTATION.cable_px)]
    # A few passes of a bubble sort are far quicker than a general median.
    for done in range(reach + 1):
        for index in range(len(rows) - 1 - done):
            rows[index], rows[index + 1] = (
                np.minimum(rows[index], rows[index + 1]),
                np.maximum(rows[index], rows[index + 1]),
            )
    return rows[reach]


def skyline_rows(sky: np.ndarray) -> np.ndarray:
    """For each column, the row at which the buildings begin; 0 where they leave the frame."""
    # Counting down to the lowest sky passes over clouds and whatever else floats.
    return np.where(sky.any(axis=0), len(sky) - sky[::-1].argmax(axis=0), 0)


def _largest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def _smoothness(contrast: np.ndarray) -> np.ndarray:
    return np.clip(1 - cv2.erode(cv2.blur(contrast, (3, 3)), SQUARE) / SEGMENTATION.smooth_contrast, -1, 0)


def _sky_seeds(image: np.ndarray, bins: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Wide, smooth, bright regions that reach the top of the frame."""
    smooth = cv2.erode((contrast < SEGMENTATION.smooth_contrast).astype(np.uint8), SQUARE)
    count, regions, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    area = np.maximum(stats[:, cv2.CC_STAT_AREA], 1)
    high = (stats[:, cv2.CC_STAT_TOP] <= len(image) // 8) & (area >= smooth.size // 400) & (np.arange(count) > 0)
    blue, green, red = (np.bincount(regions.ravel(), image[..., channel].ravel(), count) / area for channel in range(3))
    high &= (blue > 80) & (green < 1.12 * np.maximum(blue, red))
    if not high.any():
        return np.zeros(smooth.shape, bool)
    # Of several, the sky is the bright one that runs along the top; a wall runs down to the ground.
    along_top, along_bottom = (np.bincount(rows.ravel(), minlength=count) for rows in (regions[:4], regions[-4:]))
    main = np.argmax(high * (along_top + 4) / (along_bottom + 40) * (blue / 255) ** 3)
    # A piece of sky cut off by a post has the colours of the main piece; a smooth wall seldom has.
    shared = np.bincount(regions.ravel(), (_histogram(bins[regions == main]) > 1e-4)[bins].ravel(), count) / area
    # Where the main piece is a cloud, the blue around it is sky as well.
    is_blue = (blue > red + 30) & (blue > green + 10) & (green > red) & (blue > 0.75 * blue[main]) & (along_bottom == 0)
    is_open = (np.arange(count) > 0) & (high | (area >= smooth.size // 80))
    return ((high & (shared > 0.5)) | (is_blue & is_open))[regions]


def _colour_bins(image: np.ndarray) -> np.ndarray:
    """Brightness, and two colour differences on a finer scale."""
    blue, green, red = np.moveaxis(image.astype(np.int16), -1, 0)
    light, cool, tint = (blue + green + red) // 32, (blue - red + 110) // 10, (2 * green - blue - red + 120) // 10
    return (light * BINS + cool.clip(0, BINS - 1)) * BINS + tint.clip(0, BINS - 1)


def _histogram(bins: np.ndarray) -> np.ndarray:
    counts = np.bincount(bins, minlength=BINS**3).astype(np.float32).reshape(BINS, BINS, BINS)
    return gaussian_filter(counts, (1.0, 0.8, 0.6), truncate=2.5).ravel() / max(len(bins), 1)


def _colour_odds(image: np.ndarray, bins: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The log odds that each pixel's colour is the sky's."""
    near_sky = cv2.dilate(seeds.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    odds = np.log((_histogram(bins[seeds]) + 2e-5) / (_histogram(bins[~near_sky]) + 6e-5)).clip(-3, 3)[bins]
    # Clouds and haze may not be among the seeds, but they are no darker than the sky in any channel.
    floor = SEGMENTATION.cloud_brightness * np.quantile(image[seeds][::5], SEGMENTATION.cloud_quantile, axis=0)
    as_bright = cv2.inRange(image, floor, np.full(3, 255.0)) > 0
    return np.maximum(odds, np.where(as_bright, SEGMENTATION.cloud_odds, -3))


def _touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    count, regions = cv2.connectedComponents(mask, connectivity=4)
    regions = np.asarray(regions, np.int32)
    kept = np.zeros(count, bool)
    kept[regions[seeds]] = kept[regions[0]] = True
    kept[0] = False
    return kept[regions]
