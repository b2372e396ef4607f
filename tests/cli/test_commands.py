import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from geoplace.town.footage import Trip
from tests.conftest import STREETS
from tests.programs import Home


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    # Deep, with a space, and inside folders that other users cannot enter.
    return Home(tmp_path_factory.mktemp("cli") / ("a long name " * 9).strip())


def test_a_route_and_a_place_from_nothing(home, studio, low_street_query, tmp_path):
    query, _ = low_street_query
    assert "no routes yet" in home.ask("locate", query, status=1)[0]["message"]
    assert "no places yet" in home.ask("recognize", studio.photo(0), status=1)[0]["message"]

    video, _ = studio.drive("cli.mp4", Trip(STREETS["Low Street"]), "sunny", with_track=True)
    no_gps = shutil.copy(query, tmp_path / "no-gps.mp4")
    added = home.run("add-route", no_gps, video, status=1)
    assert "no-gps.mp4 has no GPS track" in added.stderr
    assert added.stdout.startswith("cli: ")
    assert "already in the catalogue" in home.run("add-route", video).stdout

    (tmp_path / "places.csv").write_text(f"name,lat,lon,media\nHall,36,-20,{studio.pan(0)}\n")
    home.run("import-places", tmp_path / "places.csv")

    (tmp_path / "text.mp4").write_text("not a video")
    with ThreadPoolExecutor() as pool:  # two commands share the servers, and the last one stops them
        recognised = pool.submit(home.ask, "recognize", studio.photo(0))
        bad, good = home.ask("locate", tmp_path / "text.mp4", query, status=1)
    assert (bad["status"], bad["input"]) == ("error", str(tmp_path / "text.mp4"))
    assert [segment["route"] for segment in good["segments"]] == ["cli"]
    assert recognised.result()[0]["place"] == "Hall"
    assert home.processes() == []

    assert [(entry["kind"], entry["name"]) for entry in home.ask("list")] == [("place", "Hall"), ("route", "cli")]
    assert "There is no route “Hall”" in home.run("remove", "route", "cli", "Hall", status=1).stderr
    home.run("remove", "route", "cli")
    assert [entry["name"] for entry in home.ask("list")] == ["Hall"]
    assert not list(home.path.glob("files/routes/*"))


def test_a_photo_that_fails_while_indexing_leaves_nothing(home, studio, tmp_path):
    whole = studio.photo(1).read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    before = set(home.path.glob("files/**/*"))
    done = home.run("add-place", "Cut", tmp_path / "cut.jpg", "--at", "36,-20", status=1)
    assert "cut.jpg is damaged or cut short" in done.stderr
    assert {path for path in home.path.glob("files/**/*") if path.is_file()} <= before


def test_inspect_needs_no_database(tmp_path, low_street_query):
    [answer] = Home(tmp_path).ask("inspect", low_street_query[0])
    assert (answer["kind"], answer["width"], answer["height"], answer["gps"]) == ("video", 480, 270, None)
    assert not (tmp_path / "postgres").exists()
