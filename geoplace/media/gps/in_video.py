"""GPS that a camera wrote into its video: GoPro, CAMM and dashcams, read by exiftool."""

import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from geoplace.foundation import programs
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.gps.track import UNKNOWN, Fix, Track, build_track
from geoplace.media.spelling import parse_time
from geoplace.media.video import Video

TAGS = ("GPSLatitude", "GPSLongitude", "GPSDateTime", "GPSMeasureMode", "GPSStatus", "SampleTime", "SampleDuration")
TIMEOUT_S, TIMEOUT_S_PER_GB = 120, 120
WHOLE_VIDEO_WITHIN_S = 3.0
TIME_LAPSE_RATIO = 2.0


def embedded_track(video: Video) -> Track | None:
    """A video that has only a location tag gives a track of one fix."""
    documents: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in _run_exiftool(video).items():
        group, _, tag = key.rpartition(":")
        documents[group][tag] = value
    # "Doc3-2" is a further fix in the packet "Doc3".
    packets: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for group in sorted(
        (group for group in documents if group.startswith("Doc")),
        key=lambda group: [int(part) for part in group[3:].split("-")],
    ):
        packets[group.partition("-")[0]].append(documents[group])
    source = f"the GPS in {video.path.name}"
    track = build_track(source, (fix for packet in packets.values() for fix in _fixes(packet)))
    if track is None:
        return build_track(source, _fixes([documents["Main"]]))
    if track.video_s is None and track.utc_s is not None and len(track) > 1:
        # A log that spans the video starts with it. A shorter one is left to `clocks.synchronise`.
        span_s = track.utc_s[-1] - track.utc_s[0]
        if span_s >= video.duration_s - WHOLE_VIDEO_WITHIN_S:
            pace = video.times_s[-1] / span_s if span_s > TIME_LAPSE_RATIO * video.duration_s else 1
            return replace(track, video_s=(track.utc_s - track.utc_s[0]) * pace)
    return track


def _fixes(packet: list[dict[str, Any]]) -> Iterator[Fix]:
    """exiftool stamps only a packet's first fix; the others are spread over its duration."""
    head, positioned = packet[0], [document for document in packet if "GPSLatitude" in document]
    start_s, duration_s = _number(head, "SampleTime"), _number(head, "SampleDuration")
    for index, document in enumerate(positioned):
        utc_s, state = UNKNOWN, head | document
        with suppress(KeyError, ValueError):
            utc_s = parse_time(str(document["GPSDateTime"]))
        video_s = start_s + (duration_s * index / len(positioned) if index else 0)
        locked = not _number(state, "GPSMeasureMode") < 2 and state.get("GPSStatus") != "V"
        yield Fix(_number(document, "GPSLatitude"), _number(document, "GPSLongitude"), utc_s, video_s, locked=locked)


def _number(document: dict[str, Any], tag: str) -> float:
    with suppress(KeyError, ValueError, TypeError):
        return float(document[tag])
    return UNKNOWN


def _run_exiftool(video: Video) -> dict[str, Any]:
    folder, path = programs.bin_folder(programs.EXIFTOOL), video.path
    options = ["-config", "", "-ee3", "-n", "-G3", "-json", "-api", "LargeFileSupport=1", *(f"-{tag}" for tag in TAGS)]
    try:
        # Under a name of ours, which cannot be taken for an option or a command. Standard input would be read whole.
        with tempfile.TemporaryDirectory(prefix="geoplace-") as scratch:
            (link := Path(scratch, "video")).symlink_to(path.absolute())
            done = subprocess.run(
                [folder / "perl", folder / "exiftool", *options, link],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={"PATH": f"{folder}:{os.defpath}"},
                timeout=TIMEOUT_S + TIMEOUT_S_PER_GB * path.stat().st_size / 2**30,
            )
        return json.loads(done.stdout)[0]
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise GeoPlaceError(f"exiftool could not read the GPS in {path.name}. Give a track file instead.") from error
