"""Routes by skyline: segmentation, real footage, generated towns, the paper's experiments, and speed."""

import shutil
from argparse import Namespace
from unittest import mock

import cv2
import numpy as np

from benchmarks import thi_experiments, towns
from benchmarks.common import add_routes, ffmpeg, minute_of_1080p, report, run_parts, seconds, straight_track
from geoplace.foundation import geo
from geoplace.foundation.progress import silent
from geoplace.media.video import open_video
from geoplace.town.layout import Town
from routes.localization.thi.bag_of_features import affine_sift, hierarchical_kmeans, sample_features
from routes.localization.thi.skyline import segment_sky

# Each video's made-up speed, and the start and length of its excerpt.
REAL = {"karlsruhe": (7, 2, 11), "cambridge": (7, 0.5, 6), "oxford-walk": (3, 8, 16)}
EXPOSURES = {0.7: "brightness=-0.12:gamma=0.85", 1.4: "brightness=0.08:gamma=1.2"}


def sky(arguments: Namespace) -> None:
    shared = either = 0
    for path in sorted((arguments.data / "skyline").glob("*.jpg")):
        truth = cv2.imread(str(path.with_suffix(".sky.png")), cv2.IMREAD_GRAYSCALE) > 0
        found = cv2.resize(segment_sky(cv2.imread(str(path))) * 255, truth.shape[::-1]) > 127
        shared, either = shared + (found & truth).sum(), either + (found | truth).sum()
    report("real frames", pooled_iou=shared / either)


def real(arguments: Namespace) -> None:
    from geoplace.queries.answering import video_result
    from routes.models import Skyline

    videos = [arguments.work / f"{name}.mp4" for name in REAL]
    for lon, video in enumerate(videos):
        shutil.copyfile(arguments.data / "footage" / video.name, video)
        straight_track(video, open_video(video).duration_s, REAL[video.stem][0], lon)
    add_routes(videos)
    for skyline in Skyline.objects.select_related("sequence__route"):
        (arguments.work / f"{skyline.sequence.route.name}.thi.png").write_bytes(skyline.picture)
    for lon, video in enumerate(videos):
        speed_m_s, start_s, length_s = REAL[video.stem]
        for rate, exposure in EXPOSURES.items():
            excerpt = arguments.work / "excerpt.mp4"
            ffmpeg(
                "-ss",
                start_s,
                "-t",
                length_s,
                "-i",
                video,
                "-vf",
                f"eq={exposure},setpts=PTS/{rate}",
                "-preset",
                "ultrafast",
                excerpt,
            )
            track = video_result(excerpt, method="thi").track
            errors = [
                np.linalg.norm(
                    geo.to_xyz(at.lat, at.lon) - geo.to_xyz(50 + (start_s + at.t * rate) * speed_m_s / 111_195, lon)
                )
                for at in track
            ]
            report(f"{video.stem} at {rate}×", found=bool(track), median_error_m=float(np.median(errors or [np.nan])))


def town(arguments: Namespace) -> None:
    from geoplace.queries.answering import video_result
    from routes.search import reading

    known, work = Town(arguments.seed, towns.BLOCKS), arguments.work
    add_routes(towns.references(known, work / "spheres", spherical=True))
    suites = {
        "same way": towns.queries(known, work / "same"),
        "opposite way": towns.queries(known, work / "opposite", opposite=True),
        "silhouettes at nightfall": towns.queries(known, work / "silhouettes", weather="silhouette"),
    }
    for name, clips in suites.items():
        for method in ("thi", "auto"):
            report(
                f"{name}, {method}",
                **towns.placement(clips, [video_result(clip.path, method=method) for clip in clips]),
            )
    clips = suites["silhouettes at nightfall"]
    with mock.patch.object(reading, "SILHOUETTE_LEVEL", 0):
        alone = [video_result(clip.path) for clip in clips]
    report("silhouettes at nightfall, auto without THI", **towns.placement(clips, alone))
    other = Town(arguments.seed + 1, towns.BLOCKS)
    strangers = towns.queries(other, work / "other") + towns.queries(
        other, work / "other-dark", weather="silhouette", routes=5
    )
    for method in ("thi", "auto"):
        found = sum(video_result(clip.path, method=method).status == "found" for clip in strangers)
        report(f"another town, {method}", false_routes=found, of=len(strangers))


def speed(arguments: Namespace) -> None:
    from routes.search.by_skyline import height_image

    video = minute_of_1080p(arguments.data, arguments.work)

    def thi_index() -> None:
        descriptors = affine_sift(height_image(open_video(video), silent).picture()).root
        hierarchical_kmeans(sample_features(descriptors, 0.2)).words(descriptors)

    straight_track(video, 60, 7, 0)
    report(
        "a minute of 1080p, times real time",
        thi_index=60 / seconds(thi_index),
        both_indexes=60 / seconds(lambda: add_routes([video])),
    )


if __name__ == "__main__":
    run_parts(__doc__, [sky, real, town, thi_experiments.paper, speed])
