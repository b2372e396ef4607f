import shutil

import numpy as np

from geoplace.operations.evaluation import score_places
from geoplace.operations.metrics import equal_error_rate
from geoplace.queries.results import ListedPlace, NamedPlace, PhotoResult
from geoplace.town.footage import Trip
from geoplace.town.layout import to_lon_lat
from tests.conftest import STREETS
from tests.programs import Home


def test_the_equal_error_rate():
    assert equal_error_rate(np.array([1, 5, 6, 7]), np.array([0, 2, 3, 5.5])) == 0.25


def test_the_figures_for_places():
    def answer(status, place):
        named = [NamedPlace(place, 1, 0.5, 1, [])] * (status == "found")
        return PhotoResult(status, place, 0.5, named, [ListedPlace(place, 1, 1)], None, [], None, False, [])

    answers = {
        "a": answer("found", "A"),
        "b": answer("not_found", "B"),
        "c": answer("found", "A"),
        "d": answer("not_found", "A"),
    }
    figures = score_places({"a": "A", "b": "B", "c": "", "d": ""}, answers).figures
    assert (figures["top1"], figures["answered"], figures["wrong"]) == (1, 0.5, 0.25)


def test_evaluating_routes_leaves_the_catalogue_alone(studio, low_street_query, tmp_path):
    video, _ = studio.drive("evaluated.mp4", Trip(STREETS["Low Street"], part=(0, 0.6)), "sunny", with_track=True)
    (query, truth), suite, home = low_street_query, tmp_path / "suite", Home(tmp_path / "home")
    for folder, paths in (("reference", [video, video.with_suffix(".gpx")]), ("query", [query])):
        (suite / folder).mkdir(parents=True)
        for path in paths:
            shutil.copy(path, suite / folder)
    rows = (f"{query.name},{second},{lat},{lon}" for second, (lon, lat) in enumerate(to_lon_lat(truth.xy[::10])))
    (suite / "truth.csv").write_text("\n".join(["clip,t,lat,lon", *rows]))
    [figures] = home.ask("evaluate", suite, "--plot", tmp_path / "plot.png")
    assert figures["recall"] > 0.8
    assert figures["wrong"] == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert not (home.path / "postgres").exists()
