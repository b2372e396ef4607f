"""Film the town: drives with GPS tracks, pans of its landmarks, and stills."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import gpxpy.gpx
import numpy as np
from scipy.ndimage import gaussian_filter1d

from geoplace.foundation import geo
from geoplace.foundation.parallel import parallel_map
from geoplace.media.encoding import write_mp4
from geoplace.media.video import TimedImage
from geoplace.town import facades
from geoplace.town.layout import Landmark, Town, to_lon_lat
from geoplace.town.render import Lens, Scene

START = datetime(2024, 6, 1, 12, tzinfo=UTC)
PATH_STEP_M = 0.25
CORNER_M = 4.0
PAN_DISTANCE_M = 24.0
SPHERE_UUID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
SPHERE = Lens(1280, 640, 360, 0.5)


@dataclass(frozen=True)
class Trip:
    junctions: Sequence[tuple[int, int]]
    lane_m: float = 1.75  # right of the centre line
    speed_m_s: float = 10.0
    speed_swing: float = 0.0  # as a share of the speed
    lane_swing_m: float = 0.0
    stop_s: float = 0.0  # a red light, a third of the way
    shake_deg: float = 0.0
    fps: int = 10
    lens: Lens = field(default_factory=Lens)
    part: tuple[float, float] = (0.0, 1.0)
    seed: int = 0


@dataclass(frozen=True)
class Poses:
    times_s: np.ndarray
    xy: np.ndarray
    heading_deg: np.ndarray
    pitch_deg: np.ndarray

    def errors_m(self, track: Sequence[dict[str, float]]) -> np.ndarray:
        """How far each sample of an answer's track is from the truth."""
        times_s, lat, lon = (np.array([sample[key] for sample in track]) for key in ("t", "lat", "lon"))
        true_lon, true_lat = to_lon_lat(geo.interpolate(times_s, self.times_s, self.xy)).T
        return np.linalg.norm(geo.to_xyz(lat, lon) - geo.to_xyz(true_lat, true_lon), axis=-1)


def poses_of(town: Town, trip: Trip) -> Poses:
    random = np.random.default_rng(trip.seed)
    corners = np.array([town.junction(*junction) for junction in trip.junctions])
    corner_m = geo.travelled_m(corners)
    path = geo.interpolate(np.arange(0, corner_m[-1], PATH_STEP_M), corner_m, corners)
    path = gaussian_filter1d(path, CORNER_M / PATH_STEP_M, axis=0, mode="nearest")
    path_m = geo.travelled_m(path)
    first_m, last_m = np.array(trip.part) * path_m[-1]
    times_s = np.arange(0, 3 * path_m[-1] / trip.speed_m_s + trip.stop_s, 1 / trip.fps)
    speeds = trip.speed_m_s * (1 + trip.speed_swing * np.sin(times_s / 3 + random.uniform(0, 6)))
    if trip.stop_s:
        stop_at_s = (last_m - first_m) / 3 / trip.speed_m_s + trip.stop_s / 2
        speeds *= np.clip((np.abs(times_s - stop_at_s) - trip.stop_s / 2) / 2, 0, 1)
    along_m = first_m + np.cumsum(speeds) / trip.fps
    along_m = along_m[along_m < last_m]
    tangent = geo.interpolate(along_m, path_m, np.gradient(path, axis=0))
    heading = np.arctan2(*tangent.T)
    lane_m = trip.lane_m + trip.lane_swing_m * np.sin(along_m / 40 + random.uniform(0, 6))
    xy = geo.interpolate(along_m, path_m, path) + lane_m[:, None] * np.column_stack([np.cos(heading), -np.sin(heading)])
    bumps = gaussian_filter1d(random.standard_normal(len(xy)), 0.08 * trip.fps)
    pitch = trip.shake_deg * np.clip(bumps / bumps.std() / 1.5, -1, 1) * (speeds[: len(xy)] > 0)
    return Poses(times_s[: len(xy)], xy, np.degrees(heading), pitch)


def drive_frames(scene: Scene, lens: Lens, poses: Poses) -> Iterator[np.ndarray]:
    return parallel_map(
        lambda pose: scene.render(lens, *pose), zip(poses.xy, poses.heading_deg, poses.pitch_deg, strict=True)
    )


def film_drive(scene: Scene, trip: Trip, path: Path, *, with_track: bool = False) -> Poses:
    """Write the video and, if asked, a GPX file beside it."""
    poses = poses_of(scene.town, trip)
    write_video(path, drive_frames(scene, trip.lens, poses), trip.fps, spherical=trip.lens.spherical)
    if with_track:
        segment = gpxpy.gpx.GPXTrackSegment()
        for frame in [*range(0, len(poses.xy) - 1, trip.fps), len(poses.xy) - 1]:
            lon, lat = to_lon_lat(poses.xy[frame]).tolist()
            segment.points.append(
                gpxpy.gpx.GPXTrackPoint(lat, lon, time=START + timedelta(seconds=poses.times_s[frame]))
            )
        gpx = gpxpy.gpx.GPX()
        gpx.tracks.append(gpxpy.gpx.GPXTrack("A generated drive"))
        gpx.tracks[0].segments.append(segment)
        path.with_suffix(".gpx").write_text(gpx.to_xml())
    return poses


def pan_frames(scene: Scene, landmark: Landmark, angle_deg: float = 0.0, frames: int = 25) -> Iterator[np.ndarray]:
    """Stand before the landmark, `angle_deg` to one side, and turn from its left end to its right."""
    xy = _standpoint(landmark, angle_deg, PAN_DISTANCE_M)
    sweep_deg = 0.6 * np.degrees(np.arctan(landmark.width_m / 2 / PAN_DISTANCE_M))
    turns = np.linspace(-sweep_deg, sweep_deg, frames)
    return parallel_map(lambda turn: scene.render(Lens(640, 480, 55, 0.86), xy, angle_deg + turn, np.sin(turn)), turns)


def still(
    scene: Scene, landmark: Landmark, angle_deg: float = 0.0, distance: float = 1.0, hidden: float = 0.0, seed: int = 0
) -> np.ndarray:
    """A snapshot from `distance` times the pans' distance, held askew, with about `hidden` of it behind things."""
    random = np.random.default_rng(seed)
    lens = Lens(640, 480, 55, min(0.95, 0.55 + 0.3 / distance))
    xy = _standpoint(landmark, angle_deg, distance * PAN_DISTANCE_M)
    image = scene.render(lens, xy, angle_deg + random.uniform(-4, 4))
    askew = cv2.getRotationMatrix2D((320, 240), random.uniform(-5, 5), 1.1)
    image = cv2.warpAffine(image, askew, (640, 480), borderMode=cv2.BORDER_REFLECT)
    for _ in range(round(hidden / 0.07)):
        x, top = int(random.integers(640)), int(random.integers(170, 330))
        coat = tuple((np.array(facades.colour(random, 30, 140, 50)) * scene.weather.light).tolist())
        cv2.ellipse(image, (x, top + 200), (55, 160), 0, 0, 360, coat, -1, cv2.LINE_AA)
        cv2.circle(image, (x, top + 15), 30, (40, 50, 70), -1, cv2.LINE_AA)
    return np.clip(image + random.normal(0, 2, image.shape), 0, 255).astype(np.uint8)


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int, *, spherical: bool = False) -> None:
    write_mp4(path, (TimedImage(number / fps, image) for number, image in enumerate(frames)), fps, quality=22)
    if spherical:
        path.write_bytes(_tagged_as_sphere(path.read_bytes()))


def _tagged_as_sphere(mp4: bytes) -> bytes:
    """Add Google's spherical video box to the track, as 360° cameras do. The index must be at the file's end."""
    tags = {
        "Spherical": "true",
        "Stitched": "true",
        "StitchingSoftware": "GeoPlace",
        "ProjectionType": "equirectangular",
    }
    content = b"uuid" + SPHERE_UUID + "".join(f"<GSpherical:{k}>{v}</GSpherical:{k}>" for k, v in tags.items()).encode()
    box, tagged = (len(content) + 4).to_bytes(4) + content, bytearray(mp4)
    index = mp4.rindex(b"moov") - 4
    for start in (index, mp4.index(b"trak", index) - 4):
        size = int.from_bytes(mp4[start : start + 4])
        tagged[start : start + 4] = (size + len(box)).to_bytes(4)
    return bytes(tagged[: start + size] + box + tagged[start + size :])


def _standpoint(landmark: Landmark, angle_deg: float, distance_m: float) -> np.ndarray:
    return landmark.front - distance_m * np.array([np.sin(np.radians(angle_deg)), np.cos(np.radians(angle_deg))])
