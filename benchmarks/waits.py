"""Everything else that a user waits for: commands from a cold start, and a running server over HTTP."""

import tempfile
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

import requests
from PIL import Image

from benchmarks.common import UNLIMITED, ffmpeg, minute_of_1080p, race, report, run_parts, seconds
from geoplace.town.footage import SPHERE, Trip, film_drive
from geoplace.town.layout import Town
from geoplace.town.render import Scene
from tests.programs import Home

PAGES = (
    "",
    "map/base.js",
    "map/features?bbox=-180,-85,180,85&zoom=2",
    "map/search?name=a",
    "api/",
    "api/schema/",
    "api/places/",
    "api/routes/",
    "health/",
    "admin/",
    "admin/places/place/",
    "admin/places/place/1/change/",
    "admin/routes/route/",
    "admin/routes/route/1/change/",
)


def uploads(arguments: Namespace) -> dict[str, Path]:
    drive, work = arguments.data / "footage/karlsruhe.mp4", arguments.work
    photo = min(arguments.data.glob("timisoara/query/*"))
    if not (work / "sphere.mp4").exists():
        for suffix in ("jpg", "heic"):
            Image.open(photo).resize((6000, 8000)).save(work / f"48mp.{suffix}", quality=80)
        ffmpeg("-i", drive, *["-t", 10, "-r", 30, "-s", "3840x2160", "-g", 30, "-preset", "ultrafast"], work / "4k.mp4")
        trip = Trip([(0, 1), (1, 1)], lens=SPHERE)
        film_drive(Scene(Town(arguments.seed)), trip, work / "sphere.mp4", with_track=True)
    return {
        "a photo": photo,
        "a 48-megapixel JPEG": work / "48mp.jpg",
        "a 48-megapixel HEIC": work / "48mp.heic",
        "15 s of video": drive,
        "a minute of 1080p": minute_of_1080p(arguments.data, work),
        "10 s of 4K": work / "4k.mp4",
        "10 s of generated 360°": work / "sphere.mp4",
    }


def commands(arguments: Namespace) -> None:
    asked, data = uploads(arguments), arguments.data
    steps = {
        "--help": ["--help"],
        "inspect a photo": ["inspect", asked["a photo"]],
        "list, creating the database": ["list"],
        "list": ["list"],
        "add-route, 15 s": ["add-route", asked["15 s of video"]],
        "add-route, 10 s of generated 360°": ["add-route", asked["10 s of generated 360°"]],
        "add-place, one pan": ["add-place", "Church", data / "footage/pans/church.mp4", "--at", "10,10"],
        "import-places, 39 of photos": ["import-places", data / "timisoara/places.csv"],
    }
    for label, path in asked.items():
        command = "locate" if path.suffix == ".mp4" else "recognize"
        steps[f"{command}, {label}"] = [command, path]
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        for label, command in steps.items():
            report(label, seconds=seconds(partial(home.run, *command)))
        with home.serving(**UNLIMITED) as server:
            served(server.address, server.password, asked)


def served(address: str, password: str, asked: dict[str, Path]) -> None:
    def answer(path: Path) -> str:
        accepted = requests.post(f"{address}api/queries/", files={"file": (path.name, path.read_bytes())})
        query = f"{address}api/queries/{accepted.json()['token']}/"
        while (status := requests.get(query).json()["status"]) != "done":
            if status == "failed":
                raise SystemExit(f"{path.name} failed.")
            time.sleep(0.05)
        return query

    for label, path in asked.items():
        # Deleting a query cancels the making of its preview, which would slow the next.
        [taken_s] = race(lambda path=path: requests.delete(answer(path)), rounds=3)
        report(f"upload to answer, {label}", seconds=taken_s)
    curator = requests.Session()
    form = {"csrfmiddlewaretoken": curator.get(f"{address}login/").cookies["csrftoken"]}
    curator.post(f"{address}login/", form | {"username": "curator", "password": password})
    query = answer(asked["15 s of video"]).removeprefix(address)
    for page in (*PAGES, query, *(f"{query}export/{kind}/" for kind in ("gpx", "geojson", "csv", "html"))):
        if (status := curator.get(address + page, allow_redirects=False).status_code) != 200:
            raise SystemExit(f"/{page} answered {status}.")
        [taken_s] = race(partial(curator.get, address + page))
        report("/" + page.replace(query, "api/queries/TOKEN/"), ms=round(1000 * taken_s))


def demo(arguments: Namespace) -> None:
    def start(home: Home) -> None:
        with home.serving("demo"):
            pass

    with tempfile.TemporaryDirectory() as folder:
        first_s, again_s = (seconds(partial(start, Home(Path(folder)))) for _ in range(2))
        report("demo, up and down again", first_s=first_s, again_s=again_s)


if __name__ == "__main__":
    run_parts(__doc__, [commands, demo])
