"""Tracks in CSV: one row for each photo, each clock time, or each second of a video."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from geoplace.media import spelling
from geoplace.media.gps.track import UNKNOWN, Fix
from geoplace.media.tables import POSITION_COLUMNS, Row, read_table

COLUMNS = POSITION_COLUMNS | {
    "file": "file filename image imagename photo picture img sourcefile path",
    "heading": "heading bearing course direction compassangle azimuth",
    "seconds": "seconds second secs sec videotime videoseconds elapsed elapsedtime offset t",
    "milliseconds": "milliseconds timems tms elapsedms ms cts",
    "time": "datetime timestamp time utc timeutc utctime datetimeutc gpstime gpsdatetime isotime when unixtime epoch",
    "date": "date day gpsdate utcdate",
    "fix": "fix fixtype gpsfix",
}
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
NO_LOCK = {"0", "none", "no", "nofix", "no fix", "v", "false"}


def read_csv(path: Path) -> Iterator[Fix]:
    rows = read_table(path, COLUMNS, required=("lat", "lon"))
    day_first = spelling.day_comes_first(map(_clock_text, rows))
    for row in rows:
        lat, lon = row.position() if _has(row, "lat") and _has(row, "lon") else (UNKNOWN, UNKNOWN)
        utc_s, video_s = _times(row, day_first)
        heading = row.parse("heading", spelling.parse_degrees, "an angle") if _has(row, "heading") else UNKNOWN
        name = row["file"].replace("\\", "/").rpartition("/")[2]
        yield Fix(lat, lon, utc_s, video_s, heading, locked=row["fix"].lower() not in NO_LOCK, file=name)


def _has(row: Row, column: str) -> bool:
    return row[column].lower() not in NO_VALUE


def _clock_text(row: Row) -> str:
    return " ".join(row[column] for column in ("date", "time") if _has(row, column))


def _times(row: Row, day_first: bool | None) -> tuple[float, float]:
    """The row's UTC time and its seconds into the video; either may be unknown."""
    number = UNKNOWN
    if _has(row, "seconds"):
        number = row.parse("seconds", spelling.parse_seconds, "a number of seconds")
    elif _has(row, "milliseconds"):
        number = row.parse("milliseconds", spelling.parse_number, "a number") / 1000
    utc_s, video_s = (number, UNKNOWN) if number > spelling.UNIX_SECONDS[0] else (UNKNOWN, number)
    if not (text := _clock_text(row)):
        return utc_s, video_s
    with suppress(ValueError):
        if (seconds := spelling.parse_seconds(text)) < spelling.UNIX_SECONDS[0]:
            return utc_s, seconds
    if day_first is None and not row["file"]:
        raise row.error(f"“{text}” could be day/month or month/day; write the dates as year-month-day")
    # Photos use their times only for order and speed, which either reading gives alike within a day.
    parser = partial(spelling.parse_time, day_first=bool(day_first))
    return Row(row.file_name, row.line, {"time": text}).parse("time", parser, "a date and time"), video_s
