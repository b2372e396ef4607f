"""Places from panning video: the paper's experiment on a generated town, real pans, and the cost of a new place."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np

from benchmarks import towns
from benchmarks.common import ffmpeg, import_places, indexing, report, run_parts, save_plot, seconds, truth_of
from geoplace.foundation.parallel import parallel_map
from geoplace.media.boundaries import around
from geoplace.media.photos import open_photo
from geoplace.media.video import open_video
from geoplace.operations.metrics import equal_error_rate, roc
from geoplace.vision import sift
from places.recognition.boosted import boosting
from places.recognition.boosted.trails import Gaussians, follow_keypoints
from places.recognition.boosted.virtual_views import warped
from places.recognition.ranking import IMAGE_PX, KEYPOINTS

Pan = list[sift.Features]
METHODS = ("boosted", "auto")
PANS = ("academy", "church", "hall-1")
SUBSET = 10
# The samples that each of the paper's settings makes of one pan.
SETTINGS: dict[str, Callable[[Pan], list[Gaussians]]] = {
    "1: every third frame": lambda pan: [Gaussians.of_points(frame.root) for frame in pan[::3]],
    "2: two frames": lambda pan: [
        Gaussians.of_points(pan[n].root) for n in np.random.default_rng(len(pan[0])).permutation(len(pan))[:2]
    ],
    "3: trail means": lambda pan: [Gaussians.of_points(follow_keypoints(pan).mean)],
    "4: trail Gaussians": lambda pan: [follow_keypoints(pan)],
}


def frames_of(path: Path) -> list[np.ndarray]:
    video = open_video(path)
    return [frame.image for frame in video.frames_at(video.times_s, IMAGE_PX)]


def detect(images: list[np.ndarray]) -> Pan:
    return list(parallel_map(lambda image: sift.detect(image, KEYPOINTS), images))


def draw(panel: plt.Axes, label: str, scores: np.ndarray, genuine: np.ndarray, **figures: float) -> None:
    false, true = roc(scores[genuine], scores[~genuine])
    panel.step(np.append(false, 1), np.append(true, 1), where="post", label=label)
    report(label, eer=equal_error_rate(scores[genuine], scores[~genuine]), **figures)


def four_settings(panel: plt.Axes, suite: Path) -> None:
    names = [f"place-{number:02}" for number in range(SUBSET)]
    pans = {name: [detect(frames_of(path)) for path in sorted((suite / name).iterdir())] for name in names}
    stills = {path: place for path, place in truth_of(suite).items() if place in names}
    queries = detect([open_photo(path).image(IMAGE_PX) for path in stills])
    genuine = np.array([[place == name for name in names] for place in stills.values()])
    for label, samples_of in SETTINGS.items():
        own = {name: [sample for pan in pans[name] for sample in samples_of(pan)] for name in names}
        trained = [
            boosting.train(own[name], [], [s for other in names if other != name for s in own[other]]) for name in names
        ]
        draw(panel, label, np.array([boosting.classify(trained, query.root) for query in queries]), genuine)


def paper(arguments: Namespace) -> None:
    from geoplace.queries.answering import photo_result

    suite = towns.place_suite(arguments.seed, arguments.work / "places")
    figure, panels = plt.subplots(1, 2, figsize=(11, 4.2))
    four_settings(panels[0], suite)
    report("44 places", index_and_train_s=seconds(lambda: import_places(suite / "places.csv")))
    truth, names = truth_of(suite), [f"place-{number:02}" for number in range(44)]
    genuine = np.array([[place == name for name in names] for place in truth.values()])
    for method in METHODS:
        answers = [photo_result(path, top=len(names), method=method) for path in truth]
        listed = [{candidate.place: candidate.score for candidate in answer.candidates} for answer in answers]
        scores, known = np.array([[each.get(name, -1) for name in names] for each in listed]), genuine.any(axis=1)
        named = [[shown.place for shown in answer.places] for answer in answers]
        draw(
            panels[1],
            method,
            scores,
            genuine,
            top1=float((scores.argmax(axis=1) == genuine.argmax(axis=1))[known].mean()),
            answered=float(
                np.mean([each[:1] == [place] for each, place in zip(named, truth.values(), strict=True) if place])
            ),
            wrong=float(
                np.mean([each[:1] not in ([], [place]) for each, place in zip(named, truth.values(), strict=True)])
            ),
            names_a_second=float(np.mean([len(each) > 1 for each in named])),
        )
    for panel, title in zip(
        panels, ("The paper's settings, 10 generated places", "GeoPlace, 44 generated places"), strict=True
    ):
        panel.set(
            title=title, xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 0.3), ylim=(0.6, 1.005)
        )
        panel.legend(loc="lower right")
    save_plot(figure, "boosted-roc")


def real_pans(arguments: Namespace) -> None:
    from geoplace.queries.answering import photo_result
    from places.editing import GivenPlace, add_place

    folder, photo = arguments.data / "footage/pans", arguments.work / "frame.jpg"
    with indexing():
        for number, name in enumerate(PANS):
            add_place(GivenPlace(name, around(10, 10 + number), [folder / f"{name}.mp4"]))
    for name in (*PANS, "hall-2"):
        frames = frames_of(folder / f"{name}.mp4")
        followed = detect(frames[:: max(1, len(frames) // 100)][:25])
        report(f"{name}, 25 frames", keypoints=sum(map(len, followed)), trails=len(follow_keypoints(followed)))
        for method in METHODS:
            answers = []
            for number, frame in enumerate(frames[:: len(frames) // 6][:6]):
                cv2.imwrite(str(photo), warped(frame, 25 * (-1) ** number, 10, 8, 1.4) // 2)
                answers.append(photo_result(photo, method=method))
            right = name.replace("2", "1")
            first = sum(answer.candidates[0].place == right for answer in answers)
            named = [answer.place for answer in answers if answer.place]
            report(
                f"{name}, {method}, of 6", first=first, found=named.count(right), wrong=len(named) - named.count(right)
            )
    strangers = sorted((arguments.data / "timisoara/query").iterdir())
    for method in METHODS:
        report(
            f"timisoara, {method}",
            found=sum(bool(photo_result(p, method=method).place) for p in strangers),
            of=len(strangers),
        )


def large_pan(arguments: Namespace) -> None:
    from places.editing import GivenPlace, add_place

    def add(path: Path) -> None:
        with indexing():
            add_place(GivenPlace(path.stem, around(10, 10), [path]))

    for height in (720, 3840):
        path = arguments.work / f"pan-{height}.mp4"
        ffmpeg(
            "-i", arguments.data / "footage/pans/church.mp4", "-vf", f"scale=-2:{height}", "-preset", "veryfast", path
        )
        report(
            f"a pan {height} pixels high",
            add_s=seconds(lambda path=path: add(path)),
            decode_s=seconds(lambda path=path: ffmpeg("-i", path, "-f", "null", "-")),
        )


if __name__ == "__main__":
    run_parts(__doc__, [paper, real_pans, large_pan])
