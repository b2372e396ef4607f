"""NMEA 0183 logs. Only RMC and ZDA sentences carry a date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from pathlib import Path

import pynmea2

from geoplace.media import files
from geoplace.media.gps.track import UNKNOWN, Fix

# Dashcams put their own stamp before each sentence.
SENTENCE = re.compile(r"\$[A-Z]{2}(?:RMC|GGA|GLL|ZDA),[^\s$]{0,120}")
DAY_S = 86_400


def is_nmea(path: Path) -> bool:
    return bool(SENTENCE.search(files.read_text(path)))


def read_nmea(path: Path) -> Iterator[Fix]:
    fixes: dict[float, Fix] = {}  # by seconds since the first day's midnight; several sentences report each fix
    first_midnight_s, day, previous_s = UNKNOWN, 0, None
    for match in SENTENCE.finditer(files.read_text(path)):
        # A sentence with a bad checksum or a torn field is skipped, as a receiver's reader would.
        with suppress(ValueError, TypeError, AttributeError, OverflowError):
            sentence = pynmea2.parse(match[0])
            clock: time = sentence.timestamp
            of_day_s = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
            if previous_s is not None:
                day += round((previous_s - of_day_s) / DAY_S)
            previous_s = of_day_s
            locked = sentence.sentence_type == "ZDA" or sentence.is_valid
            if locked and isinstance(stated := getattr(sentence, "datestamp", None), date):
                midnight_s = datetime.combine(stated, time(), UTC).timestamp()
                if first_midnight_s is UNKNOWN:
                    first_midnight_s = midnight_s - day * DAY_S
                day = round((midnight_s - first_midnight_s) / DAY_S)
            if sentence.sentence_type != "ZDA" and (locked or day * DAY_S + of_day_s not in fixes):
                fixes[day * DAY_S + of_day_s] = Fix(
                    sentence.latitude, sentence.longitude, locked=locked and bool(sentence.lat and sentence.lon)
                )
    for since_s, fix in fixes.items():
        # With no date at all, the times still order the fixes and go with an offset.
        yield (
            fix._replace(video_s=since_s)
            if first_midnight_s is UNKNOWN
            else fix._replace(utc_s=first_midnight_s + since_s)
        )
