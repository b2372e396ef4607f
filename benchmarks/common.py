"""What the benchmarks share: arguments, a throwaway installation, timing and plots."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from geoplace.operations.startup import throwaway_installation

PLOTS = Path(__file__).parent.parent / "docs" / "plots"
UNLIMITED = {"GEOPLACE_QUERIES_PER_HOUR": "0", "GEOPLACE_REQUESTS_PER_MINUTE": "0"}


def run_parts(description: str | None, parts: Sequence[Callable[[argparse.Namespace], None]]) -> None:
    names = {part.__name__.replace("_", "-"): part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of real footage; docs/benchmarks.md gives its layout")
    parser.add_argument("--only", nargs="+", choices=names, default=list(names))
    parser.add_argument("--seed", type=int, default=101, help="of the generated town; 1 to 3 were used in tuning")
    parser.add_argument("--work", type=Path, help="keep generated footage here, to use it again")
    parser.add_argument("--frames", nargs="+", type=int, default=[100_000], help="filler frames, in rising steps")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geoplace-benchmark-") as scratch:
        arguments.work = (arguments.work or Path(scratch)) / f"seed-{arguments.seed}"
        arguments.work.mkdir(parents=True, exist_ok=True)
        arguments.data = arguments.data.resolve()
        with throwaway_installation():
            for name in arguments.only:
                print(f"\n## {name}", flush=True)
                empty_catalogue()
                names[name](arguments)


def empty_catalogue() -> None:
    from places.models import Place
    from routes.models import Route, SkylineVocabulary, Vocabulary

    for model in (Place, Route, Vocabulary, SkylineVocabulary):
        model.objects.all().delete()


@contextmanager
def indexing() -> Iterator[None]:
    """Index what is added within the block, and stop if that fails."""
    from geoplace.core.jobs import runner

    with runner.in_this_process() as jobs:
        yield
    if errors := [job.error for job in jobs if job.error]:
        raise SystemExit(errors[0])


def add_routes(paths: Sequence[Path]) -> None:
    from routes.editing import add_route

    with indexing():
        for path in paths:
            add_route(path.stem, [path])


def import_places(table: Path) -> None:
    from places.editing import add_place, read_places

    with indexing():
        for place in read_places(table):
            add_place(place)


def truth_of(suite: Path) -> dict[Path, str]:
    from geoplace.operations.evaluation import place_truth

    return {suite / "query" / name: place for name, place in place_truth(suite).items()}


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(*contestants: Callable[[], Any], rounds: int = 5) -> np.ndarray:
    """Each one's median seconds when warm. They take turns, so that a change in the machine's speed hits all alike."""
    return np.median([[seconds(work) for work in contestants] for _ in range(1 + rounds)][1:], axis=0)


def ffmpeg(*arguments: str | float | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)


def minute_of_1080p(data: Path, work: Path) -> Path:
    """The test video for speed: real footage, looped and enlarged, with noise so that it needs its 12 Mbit/s."""
    path = work / "minute.mp4"
    if not path.exists():
        encoding = (
            "-t 60 -r 30 -vf scale=1920:1080,noise=alls=6:allf=t -c:v libx264 -preset veryfast -bf 0 -g 30 -b:v 12M"
        )
        ffmpeg("-stream_loop", 3, "-i", data / "footage/karlsruhe.mp4", *encoding.split(), path)
    return path


def straight_track(video: Path, duration_s: float, speed_m_s: float, lon: float) -> None:
    """A made-up track beside a video that has none."""
    rows = (f"{second},{50 + second * speed_m_s / 111_195:.7f},{lon}" for second in range(round(duration_s) + 2))
    video.with_suffix(".csv").write_text("\n".join(["seconds,lat,lon", *rows]))


def report(label: str, **figures: Any) -> None:
    values = (
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}" for name, value in figures.items()
    )
    print(f"{label}:", *values, flush=True)


def save_plot(figure: plt.Figure, name: str) -> None:
    PLOTS.mkdir(exist_ok=True)
    figure.savefig(PLOTS / f"{name}.png", dpi=80, bbox_inches="tight")
    plt.close(figure)
