"""Everything else that a user waits for, through the command line, from a cold start."""

import tempfile
from argparse import Namespace
from pathlib import Path

import cv2

from benchmarks.common import ffmpeg, report, run_parts, seconds
from geoplace.town.footage import SPHERE, Trip, film_drive
from geoplace.town.layout import Town
from geoplace.town.render import Scene
from tests.programs import Home


def commands(arguments: Namespace) -> None:
    footage, work = arguments.data / "footage", arguments.work
    photo = next(arguments.data.glob("timisoara/query/*"))
    cv2.imwrite(str(work / "48mp.jpg"), cv2.resize(cv2.imread(str(photo)), (6000, 8000)))
    ffmpeg(
        "-i",
        footage / "karlsruhe.mp4",
        "-t",
        10,
        "-r",
        30,
        "-vf",
        "scale=3840:2160",
        "-g",
        30,
        "-preset",
        "ultrafast",
        work / "4k.mp4",
    )
    film_drive(Scene(Town(arguments.seed)), Trip([(0, 1), (1, 1)], lens=SPHERE), work / "sphere.mp4", with_track=True)
    steps = {
        "--help": ["--help"],
        "inspect a photo": ["inspect", photo],
        "list, creating the database": ["list"],
        "list": ["list"],
        "add-route, 15 s": ["add-route", footage / "karlsruhe.mp4"],
        "add-route, 10 s of generated 360°": ["add-route", work / "sphere.mp4"],
        "add-place, one pan": ["add-place", "Church", footage / "pans/church.mp4", "--at", "10,10"],
        "locate, 15 s": ["locate", footage / "karlsruhe.mp4"],
        "locate, 10 s of 4K": ["locate", work / "4k.mp4"],
        "locate, 10 s of generated 360°": ["locate", work / "sphere.mp4"],
        "recognize": ["recognize", photo],
        "recognize, 48 megapixels": ["recognize", work / "48mp.jpg"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for label, command in steps.items():
            report(label, seconds=seconds(lambda command=command: Home(Path(folder)).run(*command)))


def demo(arguments: Namespace) -> None:
    def start(home: Home) -> None:
        with home.serving("demo"):
            pass

    with tempfile.TemporaryDirectory() as folder:
        report(
            "demo, up and down again",
            first_s=seconds(lambda: start(Home(Path(folder)))),
            again_s=seconds(lambda: start(Home(Path(folder)))),
        )


if __name__ == "__main__":
    run_parts(__doc__, [commands, demo])
