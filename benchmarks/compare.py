"""GeoPlace on real footage, beside its peers and at scale, in one run."""

import subprocess
import sys
from argparse import Namespace
from itertools import cycle, pairwise
from pathlib import Path
from unittest import mock

import numpy as np
from django.db import transaction
from PIL import Image

from benchmarks import filler, peers
from benchmarks.common import (
    add_routes,
    empty_catalogue,
    ffmpeg,
    import_places,
    indexing,
    minute_of_1080p,
    race,
    report,
    run_parts,
    seconds,
    truth_of,
)
from geoplace.core import database
from geoplace.foundation.parallel import parallel_map
from geoplace.media import files
from geoplace.media.photos import open_photo
from geoplace.media.video import open_video
from geoplace.vision.backbone import describe
from geoplace.vision.images import to_jpeg
from places.recognition import ranking
from routes.localization.facings import FRAME_PX, PATCHES

PEER_PHOTOS = 24
PEER_STEP = 5
MOST_SEARCHED_EXACTLY = 100_000  # its time grows with the catalogue
MEMORY_PROBE = """
import sys, pathlib
from geoplace.operations.startup import load_django
load_django()
from geoplace.queries.answering import video_result, warm_up
warm_up()
video_result(pathlib.Path(sys.argv[1]))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def measured(suite: Path, method: str = "auto") -> None:
    from geoplace.operations import evaluation

    report(f"{suite.name}, {method}", **evaluation.evaluate(suite, method).figures)


def describing(arguments: Namespace) -> None:
    images = [open_photo(path).image(FRAME_PX) for path in sorted(arguments.data.glob("london/reference/*/*.jpg"))[:48]]
    peer = peers.TorchVlad(PATCHES)
    ours, theirs = len(images) / race(
        lambda: list(parallel_map(lambda image: describe(image, PATCHES), images)),
        lambda: [peer.tokens(image) for image in images],
    )
    report("frames a second", geoplace=ours, pytorch_fp32=theirs, ratio=ours / theirs)


def routes(arguments: Namespace) -> None:
    from geoplace.queries.answering import video_result

    suite, minute = arguments.data / "london", minute_of_1080p(arguments.data, arguments.work)
    measured(suite)
    locate_s, decode_s = race(lambda: video_result(minute), lambda: ffmpeg("-i", minute, "-f", "null", "-"))
    report("a minute of 1080p", locate_s=locate_s, ffmpeg_s=decode_s, ratio=locate_s / decode_s)
    peak_memory(minute, arguments.work / "long.mp4")
    many_frames(suite, minute, arguments.frames)


def peak_memory(minute: Path, half_hour: Path) -> None:
    ffmpeg("-stream_loop", 29, "-i", minute, "-c", "copy", half_hour)
    for path in (minute, half_hour):
        probe = subprocess.run([sys.executable, "-c", MEMORY_PROBE, path], capture_output=True, check=True)
        report(path.name, peak_mb=int(probe.stdout) // 1024)
    half_hour.unlink()


def many_frames(suite: Path, minute: Path, sizes: list[int]) -> None:
    from geoplace.operations import evaluation
    from geoplace.queries.answering import video_result

    def recall(label: str) -> None:
        answers = {clip: video_result(suite / "query" / clip) for clip in truth}
        report(label, **evaluation.score_routes(truth, answers).figures)

    truth, [small_s] = evaluation.route_truth(suite), race(lambda: video_result(minute))
    for added, size in pairwise([0, *sizes]):
        filler.add_frames(size - added)
        [large_s] = race(lambda: video_result(minute))
        report(f"with {size:,} filler frames", locate_s=large_s, ratio=large_s / small_s)
        recall("approximate search")
        if size <= MOST_SEARCHED_EXACTLY:
            with mock.patch.object(database, "EXACT_SEARCH_ROWS", 2 * size):
                recall("exact search")


def route_peers(arguments: Namespace) -> None:
    """The peers place single frames, and slowly, so they get every fifth second of each video."""
    from geoplace.operations import evaluation
    from geoplace.queries.answering import video_result

    suite, minute = arguments.data / "london", minute_of_1080p(arguments.data, arguments.work)
    add_routes(sorted((suite / "reference").iterdir()))
    references, positions = peers.route_references(suite)
    truth = {clip: rows[::PEER_STEP] for clip, rows in evaluation.route_truth(suite).items()}
    frames = {clip: save_frames(suite / "query" / clip, arguments.work / clip)[::PEER_STEP] for clip in truth}
    colmap, vlad = peers.Colmap(references, arguments.work / "colmap"), peers.TorchVlad(PATCHES)
    vlad.index([open_photo(path).image(FRAME_PX) for path in references])

    def by_vlad(paths: list[Path]) -> list[int]:
        return [vlad.nearest(open_photo(path).image(FRAME_PX)) for path in paths]

    ours = evaluation.score_routes(truth, {clip: video_result(suite / "query" / clip) for clip in truth})
    report("geoplace", **ours.figures)
    for label, nearest in (("colmap", colmap.ask), ("pytorch vlad", by_vlad)):
        tracks: dict[str, list] = {clip: [] for clip in truth}
        # COLMAP indexes its queries too, so a batch has one frame of each video, lest they crowd out the references.
        for step in range(max(map(len, frames.values()))):
            clips = [clip for clip in truth if step < len(frames[clip])]
            for clip, found in zip(clips, nearest([frames[clip][step] for clip in clips]), strict=True):
                if found is not None:
                    tracks[clip].append((step * PEER_STEP, *positions[found], 1.0))
        report(label, **evaluation.score_tracks(truth, tracks).figures)
    folder = arguments.work / "minute"
    times_s = race(
        lambda: video_result(minute),
        lambda: colmap.ask(save_frames(minute, folder)),
        lambda: by_vlad(save_frames(minute, folder)),
        rounds=1,
    )
    report("a minute of 1080p", **dict(zip(("geoplace_s", "colmap_s", "pytorch_vlad_s"), times_s, strict=True)))


def save_frames(video: Path, folder: Path) -> list[Path]:
    """One a second, read by GeoPlace's own quick reader."""
    folder.mkdir(exist_ok=True)
    paths = []
    for frame in open_video(video).sample(1, FRAME_PX):
        paths.append(folder / f"{len(paths)}.jpg")
        paths[-1].write_bytes(to_jpeg(frame.image, 95))
    return paths


def places(arguments: Namespace) -> None:
    from geoplace.operations import evaluation
    from geoplace.queries.answering import photo_result

    for name in ("landmarks", "timisoara"):
        empty_catalogue()
        measured(suite := arguments.data / name)
        truth = truth_of(suite)
        known = {path: place for path, place in truth.items() if place}
        without_their_places(known)
        from_farther(known, sorted(arguments.data.glob("london/reference/*/*.jpg"))[::7], arguments.work)
        answers = {path: photo_result(path, top=100, method="boosted") for path in truth}
        report(f"{name}, boosted", **evaluation.score_places(truth, answers).figures)


def without_their_places(known: dict[Path, str]) -> None:
    """Harder strangers than a suite's own: each photo is asked while its own place is taken out."""
    from geoplace.queries.answering import photo_result
    from places.models import Place

    named = 0
    for path, place in known.items():
        with transaction.atomic():
            Place.objects.filter(name=place).delete()
            named += bool(photo_result(path).place)
            transaction.set_rollback(True)
    report("without their places", wrong=named, of=len(known))


def from_farther(known: dict[Path, str], streets: list[Path], work: Path) -> None:
    """Each photo, shrunk and pasted somewhere on a photo of another city's street."""
    from geoplace.queries.answering import photo_result

    random = np.random.default_rng(0)
    for scale in (0.7, 0.5):
        named = []
        for path, street in zip(known, cycle(streets)):
            photo = Image.open(path)
            size, canvas = np.array(photo.size), Image.open(street).resize(photo.size)
            corner = random.uniform(0.15, 0.85, 2) * (1 - scale) * size
            canvas.paste(photo.resize((scale * size).astype(int).tolist()), corner.astype(int).tolist())
            canvas.save(work / "farther.png")
            named.append(photo_result(work / "farther.png").place)
        right = sum(name == place for name, place in zip(named, known.values(), strict=True))
        report(f"at {scale} of the size", right=right, wrong=sum(map(bool, named)) - right, of=len(known))


def photo_peers(arguments: Namespace) -> None:
    from geoplace.queries.answering import photo_result
    from places.editing import read_places

    suite = arguments.data / "timisoara"
    import_places(suite / "places.csv")
    truth = truth_of(suite)
    names = {path: place.name for place in read_places(suite / "places.csv") for path in files.inside(place.media[0])}
    references, timed = list(names), list(truth)[:: len(truth) // PEER_PHOTOS][:PEER_PHOTOS]
    colmap, vlad = peers.Colmap(references, arguments.work / "colmap"), peers.TorchVlad(ranking.PATCHES)
    vlad.index([open_photo(path).image(ranking.IMAGE_PX) for path in references])

    def named(reference: int | None) -> str | None:
        return None if reference is None else names[references[reference]]

    askers = {
        "geoplace": lambda path: photo_result(path).place,
        "colmap": lambda path: named(colmap.ask([path])[0]),
        "pytorch vlad": lambda path: named(vlad.nearest(open_photo(path).image(ranking.IMAGE_PX))),
    }
    times_s = race(
        lambda: list(map(askers["geoplace"], timed)),
        lambda: colmap.ask(timed),
        lambda: list(map(askers["pytorch vlad"], timed)),
    )
    for (label, ask), time_s in zip(askers.items(), times_s, strict=True):
        pairs = [(ask(path), place) for path, place in truth.items()]
        report(
            label,
            answered=float(np.mean([answer == place for answer, place in pairs if place])),
            wrong=float(np.mean([answer not in (None, place) for answer, place in pairs])),
            each_s=time_s / len(timed),
            times_ours=time_s / times_s[0],
        )


def many_places(arguments: Namespace) -> None:
    from geoplace.queries.answering import photo_result
    from places.editing import add_place, read_places

    catalogue, photos = (
        read_places(arguments.data / "landmarks/places.csv"),
        sorted(arguments.data.glob("landmarks/query/*"))[::8],
    )

    def add(chosen: list) -> None:
        with indexing():
            for place in chosen:
                add_place(place)

    def timings(label: str, newcomer: int) -> None:
        [photo_s] = race(lambda: [photo_result(path) for path in photos]) / len(photos)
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
            ms=round(1000 * race(lambda address=address: client.get(address))[0]),
        )


if __name__ == "__main__":
    run_parts(__doc__, [route_peers, describing, places, photo_peers, many_places, crowded_map, routes])
