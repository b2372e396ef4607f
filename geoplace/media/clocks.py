"""Find when a video starts on the clock of a separate track."""

from dataclasses import dataclass, replace

from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.gps import Track
from geoplace.media.spelling import iso_time

ZONES_H = (*range(-12, 15), -9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
SAME_START_S = 1.5
ASK = "Give the time offset: how many seconds after the track's first fix the video starts (0 aligns their starts)."


@dataclass(frozen=True)
class Reading:
    """One way to read a camera's clock."""

    start_utc_s: float
    overlap_s: float
    meaning: str


def synchronise(
    track: Track, duration_s: float, clock_s: float | None, clock_is_start_utc: bool, offset_s: float | None
) -> tuple[Track, str]:
    """The track timed against the video, and a sentence on what was assumed."""
    times = track.video_s if track.video_s is not None else track.utc_s
    if times is None:
        raise GeoPlaceError(
            f"{track.source} has no times, so it cannot be matched to a video. Export it with times.", "track"
        )
    if offset_s is not None:
        shifted = replace(track, video_s=times - times[0] - offset_s)
        return shifted, f"The video starts {offset_s:g} s after the first fix of {track.source}, as given."
    first, last = float(times[0]), float(times[-1])
    if track.video_s is not None and first < duration_s:
        return track, f"The fixes of {track.source} are placed by their time in the video."
    if track.utc_s is None:
        raise GeoPlaceError(f"The times in {track.source} have no date and lie past the video's end. {ASK}", "offset_s")
    first, last = float(track.utc_s[0]), float(track.utc_s[-1])
    if clock_s is None:
        if abs(last - first - duration_s) > max(2.0, min(0.02 * duration_s, 5.0)):
            raise GeoPlaceError(
                f"The video has no clock, and lasts {duration_s:.0f} s where {track.source} lasts"
                f" {last - first:.0f} s. {ASK}",
                "offset_s",
            )
        return track.starting_at(
            first
        ), f"The video has no clock and is as long as {track.source}: their starts were aligned."
    fitting = _fitting_readings(first, last, duration_s, clock_s, clock_is_start_utc)
    if not fitting:
        raise GeoPlaceError(
            f"The video ({iso_time(clock_s)} to {iso_time(clock_s + duration_s)} by its clock) and {track.source}"
            f" ({iso_time(first)} to {iso_time(last)}) do not overlap in any time zone. Is it the right track? {ASK}",
            "offset_s",
        )
    if fitting[-1].start_utc_s - fitting[0].start_utc_s > SAME_START_S:
        choices = "; ".join(f"{r.start_utc_s - first:.0f} if the clock shows {r.meaning}" for r in fitting[:12])
        raise GeoPlaceError(f"The video fits {track.source} in several ways. {ASK} It is {choices}.", "offset_s")
    reading = fitting[-1]
    return track.starting_at(reading.start_utc_s), (
        f"The video's clock was read as {reading.meaning}:"
        f" it starts {reading.start_utc_s - first:.1f} s after the first fix of {track.source}."
    )


def _fitting_readings(first: float, last: float, duration_s: float, clock_s: float, exact: bool) -> list[Reading]:
    readings = []
    for zone_h in (0,) if exact else ZONES_H:
        for moment, before_s in [("start", 0.0)] if exact else [("start", 0.0), ("end", duration_s)]:
            start = clock_s - zone_h * 3600 - before_s
            overlap_s = min(last, start + duration_s) - max(first, start)
            readings.append(Reading(start, overlap_s, f"its {moment} in UTC{zone_h:+g}"))
    best_s = max(reading.overlap_s for reading in readings)
    if best_s <= (0 if exact else min(duration_s, last - first) / 2):
        return []
    return sorted((r for r in readings if r.overlap_s >= 0.9 * best_s), key=lambda reading: reading.start_utc_s)
