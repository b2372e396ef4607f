"""Measure accuracy on a folder of references, queries and their truth. docs/curators.md gives the layout."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from geoplace.core import database
from geoplace.core.jobs import runner
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress, silent
from geoplace.media import files, spelling
from geoplace.media.tables import POSITION_COLUMNS, read_table
from geoplace.operations.metrics import equal_error_rate
from geoplace.queries.answering import photo_result, video_result
from geoplace.queries.results import PhotoResult, Result, VideoResult
from places.editing import add_place, read_places
from places.models import Place
from routes.editing import add_route

RIGHT_M, LEAD_M, WRONG_M = 25, 50, 100


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, float | int | None]
    confidence: np.ndarray  # of each answer that was given or considered
    right: np.ndarray
    errors_m: np.ndarray | None = None


def evaluate(folder: Path, method: str = "auto", progress: Progress = silent) -> Evaluation:
    """Adds the folder's references to the catalogue, which should be empty."""
    of_places = (folder / "places.csv").exists()
    if method not in ("auto", "boosted" if of_places else "thi"):
        raise GeoPlaceError(f"The method {method} is not for {'places' if of_places else 'routes'}.")
    truth = place_truth(folder) if of_places else route_truth(folder)
    for name in truth:
        files.require_file(folder / "query" / name)
    start = time.perf_counter()
    _add_references(folder, of_places, progress)
    indexed, places, results = time.perf_counter(), Place.objects.count(), {}
    for number, name in enumerate(truth):
        progress("Answering the queries", number / len(truth))
        results[name] = answer(folder / "query" / name, method, places)
    times = {"index_s": round(indexed - start, 1), "query_s": round(time.perf_counter() - indexed, 1)}
    scored = score_places(truth, results) if of_places else score_routes(truth, results)
    scored.figures.update(times)
    return scored


def answer(path: Path, method: str = "auto", top: int = 5) -> Any:
    if files.kind_of(path) == "video":
        return video_result(path, method=method)
    return photo_result(path, top=max(top, 1), method=method)


def place_truth(folder: Path) -> dict[str, Any]:
    """Each photo's place; empty for a place that is not in the catalogue."""
    return {
        row["file"]: row["place"]
        for row in read_table(folder / "truth.csv", {"file": "file", "place": "place"}, ("file", "place"))
    }


def route_truth(folder: Path) -> dict[str, Any]:
    """For each clip, rows of seconds, latitude, longitude, and metres to the nearest reference if that is given."""
    columns = POSITION_COLUMNS | {"clip": "clip file", "t": "t seconds", "nearest": "nearestreferencem"}
    clips = defaultdict(list)
    for row in read_table(folder / "truth.csv", columns, ("clip", "t", "lat", "lon")):
        nearest_m = row.parse("nearest", spelling.parse_number, "a distance") if row["nearest"] else np.nan
        clips[row["clip"]].append(
            (row.parse("t", spelling.parse_seconds, "a number of seconds"), *row.position(), nearest_m)
        )
    return {clip: np.array(rows) for clip, rows in clips.items()}


def score_places(truth: dict[Any, str], results: dict[Any, PhotoResult]) -> Evaluation:
    known = np.array([bool(place) for place in truth.values()])
    first = np.array([[c.place for c in results[name].candidates[:1]] == [place] for name, place in truth.items()])
    found = np.array([bool(results[name].places) for name in truth])
    pairs = np.array([(c.score, c.place == place) for name, place in truth.items() for c in results[name].candidates])
    genuine, impostor = pairs[pairs[:, 1] > 0, 0], pairs[pairs[:, 1] == 0, 0]
    figures = {
        "top1": _share(first[known]),
        "answered": _share((first & found)[known]),
        "wrong": _share(found & ~first),
        "eer": round(equal_error_rate(genuine, impostor), 3) if len(genuine) and len(impostor) else None,
    }
    return Evaluation(figures, np.array([results[name].confidence for name in truth]), first)


def score_routes(truth: dict[str, np.ndarray], results: Mapping[str, Result]) -> Evaluation:
    """A photo is a clip of one frame."""
    tracks: dict[str, list[tuple[float, ...]]] = {}
    radii_m, led = [], []
    for clip, rows in truth.items():
        result = results[clip]
        if isinstance(result, VideoResult):
            sureness = {segment.journey: segment.confidence for segment in result.segments}
            tracks[clip] = [(point.t, point.lat, point.lon, sureness[point.journey]) for point in result.track]
            radii_m += [point.error_m for point in result.track]
        else:
            spots = [result.on_route] if result.on_route else []
            tracks[clip] = [(0.0, spot.lat, spot.lon, spot.confidence) for spot in spots]
            radii_m += [spot.error_m for spot in spots]
        if (_nearest_reference_m(rows) <= RIGHT_M).any():
            given = np.reshape([row[1:3] for row in tracks[clip]] + [(at.lat, at.lon) for at in result.leads], (-1, 2))
            led.append(cdist(geo.to_xyz(*given.T), geo.to_xyz(rows[:, 1], rows[:, 2])).min(initial=np.inf) <= LEAD_M)
    scored = score_tracks(truth, tracks)
    radii = np.array(radii_m, float)
    scored.figures.update(
        in_radius=_share(radii >= np.asarray(scored.errors_m)),
        median_radius_m=float(np.median(radii)) if len(radii) else None,
        with_leads=_share(led),
    )
    return scored


def score_tracks(truth: dict[str, np.ndarray], tracks: dict[str, list[tuple[float, ...]]]) -> Evaluation:
    """Each track has rows of seconds, latitude, longitude and confidence."""
    hits, errors_m, confidence, false_routes = [], [], [], 0
    for clip, rows in truth.items():
        times_s, true_xyz, track = rows[:, 0], geo.to_xyz(rows[:, 1], rows[:, 2]), tracks[clip]
        nearest_m = _nearest_reference_m(rows)
        placed = np.zeros(len(rows), bool)
        if track:
            sample_s, lat, lon, sureness = np.array(track).T
            xyz = geo.to_xyz(lat, lon)
            apart_s, closest = KDTree(sample_s[:, None]).query(times_s[:, None])
            placed = (apart_s <= 0.5) & (np.linalg.norm(xyz[closest] - true_xyz, axis=1) <= RIGHT_M)
            errors_m += np.linalg.norm(
                xyz - true_xyz[KDTree(times_s[:, None]).query(sample_s[:, None])[1]], axis=1
            ).tolist()
            confidence += sureness.tolist()
            false_routes += bool((nearest_m > WRONG_M).all())
        hits += placed[nearest_m <= RIGHT_M].tolist()
    errors = np.array(errors_m)
    median_m = round(float(np.median(errors)), 1) if len(errors) else None
    figures = {
        "recall": _share(hits),
        "wrong": _share(errors > WRONG_M),
        "false_routes": false_routes,
        "median_error_m": median_m,
    }
    return Evaluation(figures, np.array(confidence), errors <= WRONG_M, errors)


def plot(evaluation: Evaluation, title: str, path: Path) -> None:
    """Confidence against accuracy and, for routes, how far off the positions are."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6 * (1 + (evaluation.errors_m is not None)), 4), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(1, 1 + (evaluation.errors_m is not None), squeeze=False)[0]
    bins = np.digitize(evaluation.confidence, [0.05, 0.3, 0.7, 0.95])
    for turn, members in enumerate(bins == number for number in np.unique(bins)):
        point = evaluation.confidence[members].mean(), evaluation.right[members].mean()
        panels[0].plot(*point, "o", color="C0")
        offset = (-12, 7 if turn % 2 else -14)  # in turn, so that neighbours' labels do not collide
        panels[0].annotate(f"n={members.sum()}", point, xytext=offset, textcoords="offset points")
    panels[0].plot([0, 1], [0, 1], ":", color="grey")
    panels[0].set(xlabel="stated confidence", ylabel="share right", xlim=(-0.1, 1.1), ylim=(-0.1, 1.1))
    if evaluation.errors_m is not None and len(evaluation.errors_m):
        panels[1].ecdf(evaluation.errors_m)
        panels[1].set(xlabel="error (m)", ylabel="share of positions", xlim=(0, WRONG_M))
    figure.savefig(path, dpi=80)


def _add_references(folder: Path, of_places: bool, progress: Progress) -> None:
    with runner.in_this_process(progress) as jobs:
        for place in read_places(folder / "places.csv") if of_places else ():
            add_place(place)
        for path in () if of_places else files.natural_order((folder / "reference").iterdir()):
            if not path.name.startswith(".") and (path.is_dir() or files.kind_of(path) in ("video", "archive")):
                add_route(path.stem, [path])
    if errors := [job.error for job in jobs if job.error]:
        raise GeoPlaceError(errors[0])


def _nearest_reference_m(rows: np.ndarray) -> np.ndarray:
    if not np.isnan(rows[:, 3]).any():
        return rows[:, 3]
    sql = """SELECT (SELECT min(ST_Distance(line::geography, ST_Point(lon, lat, 4326)::geography)) FROM routes_route)
        FROM unnest(%s::float[], %s::float[]) AS truth(lat, lon)"""
    return np.array(database.rows(sql, [rows[:, 1].tolist(), rows[:, 2].tolist()]), float).ravel()


def _share(flags: Any) -> float:
    return round(float(np.mean(flags)), 3) if len(flags) else 0.0
