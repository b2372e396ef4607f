"""GeoPlace on real footage, beside its peers and at scale, in one run."""

import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from benchmarks import filler, peers
from benchmarks.common import (
    PLOTS,
    empty_catalogue,
    ffmpeg,
    import_places,
    indexing,
    minute_of_1080p,
    report,
    run_parts,
    seconds,
)
from geoplace import database
from geoplace.media import files
from geoplace.media.photos import open_photo
from geoplace.parallel import parallel_map
from geoplace.vision.backbone import describe
from places.recognition import ranking
from routes.localization.views import FRAME_PX, PATCHES

FILLER_FRAMES = 100_000
PEER_PHOTOS = 24
MEMORY_PROBE = """
import sys, pathlib
from geoplace.startup import load_django
load_django()
from geoplace.queries.answering import locate, warm_up
warm_up()
locate(pathlib.Path(sys.argv[1]))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def measured(suite: Path, method: str = "auto") -> None:
    from geoplace import evaluation

    result = evaluation.evaluate(suite, method)
    report(f"{suite.name}, {method}", **result.figures)
    evaluation.plot(result, suite.name, PLOTS / f"confidence-{suite.name}.png")


def describing(arguments: Namespace) -> None:
    images = [open_photo(path).image(FRAME_PX) for path in sorted(arguments.data.glob("london/reference/*/*.jpg"))[:24]]
    peer = peers.TorchVlad(PATCHES)
    ours = len(images) / seconds(lambda: list(parallel_map(lambda image: describe(image, PATCHES), images)), 3)
    theirs = len(images) / seconds(lambda: [peer.tokens(image) for image in images], 3)
    report("frames a second", geoplace=ours, pytorch_fp32=theirs, ratio=ours / theirs)


def routes(arguments: Namespace) -> None:
    from geoplace import evaluation
    from routes.locating import locate

    suite, minute, half_hour = (
        arguments.data / "london",
        minute_of_1080p(arguments.data, arguments.work),
        arguments.work / "long.mp4",
    )
    measured(suite)
    decode_s, small_s = seconds(lambda: ffmpeg("-i", minute, "-f", "null", "-"), 3), seconds(lambda: locate(minute), 3)
    report("a minute of 1080p", locate_s=small_s, ffmpeg_s=decode_s, ratio=small_s / decode_s)
    ffmpeg("-stream_loop", 29, "-i", minute, "-c", "copy", half_hour)
    for path in (minute, half_hour):
        peak_kb = int(
            subprocess.run([sys.executable, "-c", MEMORY_PROBE, path], capture_output=True, check=True).stdout
        )
        report(f"{path.name}", peak_mb=peak_kb // 1024)
    half_hour.unlink()

    filler.add_frames(FILLER_FRAMES)
    large_s = seconds(lambda: locate(minute), 3)
    report(f"with {FILLER_FRAMES:,} filler frames", locate_s=large_s, ratio=large_s / small_s)
    truth = evaluation.route_truth(suite)
    for label, exact_below in (("approximate", database.EXACT_SEARCH_ROWS), ("exact", 10 * FILLER_FRAMES)):
        usual, database.EXACT_SEARCH_ROWS = database.EXACT_SEARCH_ROWS, exact_below
        report(
            f"{label} search",
            **evaluation.score_routes(truth, {clip: locate(suite / "query" / clip) for clip in truth}).figures,
        )
        database.EXACT_SEARCH_ROWS = usual


def places(arguments: Namespace) -> None:
    from geoplace import evaluation
    from places.recognizing import recognize

    for name in ("landmarks", "timisoara"):
        empty_catalogue()
        measured(suite := arguments.data / name)
        truth = evaluation.place_truth(suite)
        answers = {photo: recognize(suite / "query" / photo, top=100, method="boosted") for photo in truth}
        report(f"{name}, boosted", **evaluation.score_places(truth, answers).figures)


def photo_peers(arguments: Namespace) -> None:
    from geoplace import evaluation
    from places.catalogue import read_places
    from places.recognizing import recognize

    suite = arguments.data / "timisoara"
    import_places(suite / "places.csv")
    truth = evaluation.place_truth(suite)
    recognize(suite / "query" / next(iter(truth)))  # warms up
    references = [
        (place.name, path) for place in read_places(suite / "places.csv") for path in files.inside(place.media[0])
    ]
    asked = {
        suite / "query" / photo: place for photo, place in [pair for pair in truth.items() if pair[1]][:PEER_PHOTOS]
    }
    ours: list[str | None] = []
    our_s = seconds(lambda: ours.extend(recognize(path)["place"] for path in asked)) / len(asked)
    best, colmap_s = peers.colmap([path for _, path in references], list(asked), arguments.work / "colmap")
    vlad, nearest = peers.TorchVlad(ranking.PATCHES), []
    vlad.index([open_photo(path).image(ranking.IMAGE_PX) for _, path in references])
    vlad_s = seconds(
        lambda: nearest.extend(vlad.nearest(open_photo(path).image(ranking.IMAGE_PX)) for path in asked)
    ) / len(asked)
    named = {
        "colmap": [None if n is None else references[n][0] for n in best],
        "pytorch vlad": [references[n][0] for n in nearest],
    }
    for (label, names), each_s in zip({"geoplace": ours, **named}.items(), (our_s, colmap_s, vlad_s), strict=True):
        right = sum(name == place for name, place in zip(names, asked.values(), strict=True))
        report(f"{len(asked)} photos of timisoara, {label}", right=right, each_s=each_s, times_ours=each_s / our_s)


def many_places(arguments: Namespace) -> None:
    from places.catalogue import add_place, read_places
    from places.recognizing import recognize

    catalogue, photos = (
        read_places(arguments.data / "landmarks/places.csv"),
        sorted(arguments.data.glob("landmarks/query/*"))[:10],
    )

    def add(chosen: list) -> None:
        with indexing():
            for place in chosen:
                add_place(place)

    def timings(label: str, newcomer: int) -> None:
        photo_s = seconds(lambda: [recognize(path) for path in photos], 3) / len(photos)
        report(label, photo_s=photo_s, add_place_s=seconds(lambda: add(catalogue[newcomer : newcomer + 1])))

    add(catalogue[:20])
    timings("20 places", 20)
    filler.add_places(2000 - 21)
    timings("2,000 places", 21)


def crowded_map(arguments: Namespace) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    filler.add_boundaries(10_000)
    filler.add_lines(1000)
    filler.execute("ANALYZE")
    client, addresses = (
        Client(headers={"host": "localhost"}),
        ["/", "/map/search?name=place+77", "/api/places/", "/api/routes/"],
    )
    centre = np.array([8.15, 50.1])
    for zoom in (3, 10, 12, 14, 16, 18):
        half = np.array([1920, 700]) * 360 / 256 / 2**zoom / 2
        addresses.append(
            f"/map/features?zoom={zoom}&bbox="
            + ",".join(f"{edge:.4f}" for edge in (*(centre - half), *(centre + half)))
        )
    for address in addresses:
        with CaptureQueriesContext(connection) as queries:
            size = len(client.get(address).content)
        report(
            address.partition("&")[0],
            queries=len(queries),
            kb=size // 1000,
            ms=round(1000 * seconds(lambda address=address: client.get(address), 5)),
        )


if __name__ == "__main__":
    run_parts(__doc__, [describing, places, photo_peers, routes, many_places, crowded_map])
