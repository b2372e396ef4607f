"""Generated suites, written to disk so that they go through the same import as real footage."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geoplace.queries.results import VideoResult
from geoplace.town.footage import SPHERE, Poses, Trip, film_drive, pan_frames, poses_of, still, write_video
from geoplace.town.layout import Town, to_lon_lat
from geoplace.town.render import Lens, Scene
from geoplace.vision.images import to_jpeg

BLOCKS = 6
ROUTES = 10
QUERY_WEATHERS = ("overcast", "morning", "dusk")


@dataclass(frozen=True)
class Clip:
    path: Path
    route: int
    poses: Poses


def junctions(route: int) -> list[tuple[int, int]]:
    """Six blocks (over 500 m) with two turns; the first five routes run east and the others north."""
    line = route % 5
    corners = [(0, line), (2 + line % 2, line), (2 + line % 2, line + 1), (5, line + 1)]
    return corners if route < 5 else [(row, column + 1) for column, row in corners]


def film(scene: Scene, trip: Trip, path: Path, *, with_track: bool = False) -> Poses:
    if path.exists():
        return poses_of(scene.town, trip)
    path.parent.mkdir(parents=True, exist_ok=True)
    return film_drive(scene, trip, path, with_track=with_track)


def reference_trip(route: int, *, spherical: bool) -> Trip:
    lens = SPHERE if spherical else Lens()
    return Trip(junctions(route), speed_swing=0.2, stop_s=6 * (route % 3 == 0), shake_deg=0.3, lens=lens, seed=route)


def placement(clips: list[Clip], answers: list[VideoResult]) -> dict[str, float]:
    """The share of all whole seconds that are placed within 25 m, and the share of samples over 100 m off."""
    errors = []
    for clip, answer in zip(clips, answers, strict=True):
        if track := [vars(point) for point in answer.track if point.t == round(point.t)]:
            errors += clip.poses.errors_m(track).tolist()
    total = sum(int(clip.poses.times_s[-1]) + 1 for clip in clips)
    return {"placed": sum(e <= 25 for e in errors) / total, "wrong": sum(e > 100 for e in errors) / max(len(errors), 1)}


def references(town: Town, folder: Path, *, spherical: bool, routes: int = ROUTES) -> list[Path]:
    paths = [folder / f"route-{route}.mp4" for route in range(routes)]
    for route, path in enumerate(paths):
        film(Scene(town, "sunny", route), reference_trip(route, spherical=spherical), path, with_track=True)
    return paths


def queries(town: Town, folder: Path, *, opposite: bool = False, routes: int = ROUTES, weather: str = "") -> list[Clip]:
    """Half of each route, 3.5 m to the side, at another speed, through another lens and in other weather."""
    random, clips = np.random.default_rng(int(opposite)), []
    for route, speed in enumerate(random.permutation(np.linspace(6, 16, ROUTES))[:routes]):
        start = random.uniform(0, 0.5)
        trip = Trip(
            junctions(route)[:: -1 if opposite else 1],
            lane_m=1.75 if opposite else 1.75 + 3.5 * (-1) ** route,
            speed_m_s=speed,
            speed_swing=0.15,
            stop_s=5 * (route % 4 == 1),
            shake_deg=1.0,
            fps=15,
            lens=Lens(field_of_view_deg=random.choice([66, 72, 88, 94]), horizon=random.uniform(0.52, 0.62)),
            part=(start, start + 0.5),
            seed=100 + route,
        )
        path = folder / f"query-{route}.mp4"
        clips.append(
            Clip(path, route, film(Scene(town, weather or QUERY_WEATHERS[route % 3], 100 + route), trip, path))
        )
    return clips


def place_suite(seed: int, folder: Path, places: int = 44, stills_each: int = 5) -> Path:
    """Three pans of each place, and stills of them and of five buildings that are not in the catalogue."""
    if (folder / "truth.csv").exists():
        return folder
    town, random = Town(seed, blocks=7, landmarks=places + 5), np.random.default_rng(seed)
    sunny, scenes = Scene(town), [Scene(town, weather, 1) for weather in QUERY_WEATHERS]
    catalogue, truth = ["name,lat,lon,media"], ["file,place"]
    (folder / "query").mkdir(parents=True, exist_ok=True)
    for number, landmark in enumerate(town.landmarks):
        name = f"place-{number:02}" if number < places else ""
        if name:
            (folder / name).mkdir(exist_ok=True)
            for angle_deg in (-25, 0, 25):
                write_video(folder / name / f"{angle_deg}.mp4", pan_frames(sunny, landmark, angle_deg), fps=10)
            lon, lat = to_lon_lat(landmark.front)
            catalogue.append(f"{name},{lat},{lon},{name}")
        for _ in range(stills_each):
            count = len(truth)
            pose = random.uniform(-40, 40), 2 ** random.uniform(-1, 1), random.uniform(0, 0.2)
            (folder / "query" / f"{count:03}.jpg").write_bytes(
                to_jpeg(still(scenes[count % 3], landmark, *pose, count))
            )
            truth.append(f"{count:03}.jpg,{name}")
    (folder / "places.csv").write_text("\n".join(catalogue))
    (folder / "truth.csv").write_text("\n".join(truth))
    return folder


def route_suite(seed: int, folder: Path, routes: int = 5) -> Path:
    """Drives of one town, and videos of them and of another town, laid out as `geoplace evaluate` takes them."""
    if (folder / "truth.csv").exists():
        return folder
    town = Town(seed, blocks=BLOCKS)
    references(town, folder / "reference", spherical=False, routes=routes)
    truth = ["clip,t,lat,lon,nearest_reference_m"]
    for name, filmed, shift_deg in (("known", town, 0), ("unknown", Town(seed + 1, blocks=BLOCKS), 1)):
        for clip in queries(filmed, folder / name, routes=routes):
            (folder / "query").mkdir(exist_ok=True)
            path = clip.path.replace(folder / "query" / f"{name}-{clip.route}.mp4")
            for time_s, (lon, lat) in list(zip(clip.poses.times_s, to_lon_lat(clip.poses.xy), strict=True))[::15]:
                truth.append(f"{path.name},{time_s:.2f},{lat + shift_deg},{lon},{shift_deg * 111_000}")
    (folder / "truth.csv").write_text("\n".join(truth))
    return folder
