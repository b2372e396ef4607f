"""Façade textures, put together from parts that the buildings of one town share."""

import itertools

import cv2
import numpy as np

TILE_PX = 320
SYLLABLES = "BA RO KEL MI TAN VU SOR DEL PIX NO GRA LU HEM ZA QUI FOR".split()  # noqa: SIM905

Colour = tuple[int, int, int]


def colour(random: np.random.Generator, low: int, high: int, spread: int = 35) -> Colour:
    blue, green, red = np.clip(random.integers(low, high) + random.integers(-spread, spread + 1, 3), 0, 255).tolist()
    return blue, green, red


def mottle(random: np.random.Generator, width: int, height: int, coarsest: int = 4, octaves: int = 5) -> np.ndarray:
    """Smooth noise around zero, with a deviation of about one."""
    total = np.zeros((height, width), np.float32)
    for octave in range(octaves):
        cells = coarsest * 2**octave
        noise = random.standard_normal((cells, max(1, cells * width // height)), np.float32)
        total += cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC) * 0.65**octave
    return total


def plain(random: np.random.Generator, base: Colour, grain: float = 5.0) -> np.ndarray:
    return np.clip(np.array(base) + grain * mottle(random, TILE_PX, TILE_PX)[..., None], 0, 255).astype(np.uint8)


def window_style(random: np.random.Generator) -> np.ndarray:
    """A window or a door, in BGRA."""
    part = np.zeros((64, 48, 4), np.uint8)
    frame, glass = (*colour(random, 60, 240, 20), 255), (*colour(random, 25, 90, 18), 255)
    top = int(random.integers(4, 22))
    if random.random() < 0.45:
        cv2.ellipse(part, (24, top), (17, top - 1), 0, 180, 360, frame, -1)
    cv2.rectangle(part, (7, top), (41, 58), frame, -1)
    columns, rows = random.integers(1, 4, 2)
    xs, ys = (
        np.linspace(9, 41, columns + 1).astype(int).tolist(),
        np.linspace(top + 2, 58, rows + 1).astype(int).tolist(),
    )
    for left, right in itertools.pairwise(xs):
        for upper, lower in itertools.pairwise(ys):
            cv2.rectangle(part, (left, upper), (right - 3, lower - 3), glass, -1)
    if random.random() < 0.4:
        part[top:58, :6] = part[top:58, 42:] = (*colour(random, 50, 160, 50), 255)
    if random.random() < 0.4:
        part[46:62, 2:46:4] = part[45:47, 2:46] = (30, 30, 30, 255)
    return part


def facade(random: np.random.Generator, styles: list[np.ndarray], ornaments: int) -> np.ndarray:
    tile = plain(random, colour(random, 95, 195))
    floors, bays = int(random.integers(3, 6)), int(random.integers(3, 8))
    storey_px = (TILE_PX - 16) // floors
    edges = np.cumsum([0, *random.uniform(0.8, 1.3, bays)])
    edges = (8 + edges / edges[-1] * (TILE_PX - 16)).astype(int)
    own_styles = [styles[index] for index in random.integers(len(styles), size=3)]
    trim = colour(random, 60, 230, 15)
    tile[: random.integers(5, 14)] = trim
    for floor in range(floors):
        top = 16 + floor * storey_px
        if random.random() < 0.5:
            tile[top + storey_px - 3 : top + storey_px] = trim
        for left, right in itertools.pairwise(edges):
            style = own_styles[2 if floor == floors - 1 else int(random.random() < 0.25)]
            margin = (right - left) // 8
            _paste(tile[top + 4 : top + storey_px - 6, left + margin : right - margin], style, random.uniform(0.7, 1.2))
    _sign(tile, random, 16 + (floors - 1) * storey_px)
    for _ in range(ornaments):
        _ornament(tile, random)
    return tile


def _paste(wall: np.ndarray, part: np.ndarray, light: float) -> None:
    scaled = cv2.resize(part, wall.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    np.copyto(wall, cv2.convertScaleAbs(scaled[..., :3], alpha=light), where=scaled[..., 3:] > 0)


def _sign(tile: np.ndarray, random: np.random.Generator, y: int) -> None:
    word, left = "".join(random.choice(SYLLABLES, 3)), int(random.integers(10, 150))
    cv2.rectangle(tile, (left, y - 14), (left + 16 * len(word) + 10, y + 12), colour(random, 30, 110, 70), -1)
    cv2.putText(tile, word, (left + 6, y + 7), cv2.FONT_HERSHEY_DUPLEX, 0.7, colour(random, 215, 250), 1, cv2.LINE_AA)


def _ornament(tile: np.ndarray, random: np.random.Generator) -> None:
    side = int(random.integers(26, 56))
    left, top = random.integers(4, TILE_PX - side - 4, 2)
    panel = tile[top : top + side, left : left + side]
    panel[:] = colour(random, 60, 220, 50)
    for _ in range(5):
        corners = random.integers(0, side, (int(random.integers(3, 5)), 2)).astype(np.int32)
        cv2.fillPoly(panel, [corners], colour(random, 20, 240, 70), cv2.LINE_AA)
