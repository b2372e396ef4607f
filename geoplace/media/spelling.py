"""Numbers, coordinates and times as people and spreadsheets write them. Each parser raises ValueError."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from dateutil import parser as date_parser

NUMBER = r"\d+(?:[.,]\d+)?"
SEXAGESIMAL = re.compile(
    rf"([NSEW+-]?) ?({NUMBER}) ?(?:°|º|DEG|:)? ?"
    rf"(?:(?<!\d)({NUMBER}) ?['′’:]? ?(?:(?<!\d)({NUMBER}) ?(?:[\"″”]|'')?)?)? ?([NSEW]?)"
)
CLOCK = re.compile(rf"(?:(\d+):)?(\d+):({NUMBER})")
NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2\d{2,4}\b")
UNIX_SECONDS = (3e8, 5e9)  # 1979 to 2128


def parse_number(text: str) -> float:
    value = float(text.replace("−", "-").replace(",", ".").replace("_", "?"))
    if math.isinf(value):
        raise ValueError(text)
    return value


def parse_degrees(text: str) -> float:
    """Decimal degrees with a point or a comma, or degrees, minutes and seconds; with a sign or a compass letter."""
    try:
        return parse_number(text)
    except ValueError:
        match = SEXAGESIMAL.fullmatch(" ".join(text[:60].upper().replace("−", "-").split()))
        if not match:
            raise
    before, *parts, after = match.groups()
    numbers = [parse_number(part) for part in parts if part]
    if any(number >= 60 for number in numbers[1:]) or not all(number.is_integer() for number in numbers[:-1]):
        raise ValueError(text)
    size = sum(number / 60**place for place, number in enumerate(numbers))
    return -size if {before, after} & {"-", "S", "W"} else size


def parse_seconds(text: str) -> float:
    """A duration: 83.5, 1:23.5 or 0:01:23.5."""
    if match := CLOCK.fullmatch(text):
        return int(match[1] or 0) * 3600 + int(match[2]) * 60 + parse_number(match[3])
    return parse_number(text.removesuffix("s"))


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Whether a column's dates are day/month or month/day; None if both readings are possible and differ."""
    ambiguous = False
    for match in filter(None, map(NUMERIC_DATE.search, (text for text in texts if not text[:4].isdigit()))):
        first, second = int(match[1]), int(match[3])
        if first > 12 or second > 12 or match[2] == ".":
            return second <= 12
        ambiguous |= first != second
    return None if ambiguous else False


def parse_time(text: str, day_first: bool = False) -> float:
    """A date and time, or Unix seconds or milliseconds, as UTC seconds. A time with no zone is read as UTC."""
    if re.fullmatch(r"\d{9,13}([.,]\d+)?", text):
        number = parse_number(text)
        return number / 1000 if number > UNIX_SECONDS[1] else number
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled_time(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text[:60]), day_first)
    if not 1970 <= moment.year <= 2200:
        raise ValueError(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _spelled_time(text: str, day_first: bool) -> datetime:
    def zone(name: str | None, offset_s: int | None) -> int | None:
        if name and offset_s is None:
            raise ValueError(text)  # "CST" is three different zones
        return offset_s

    # dateutil reads "GMT+2" the POSIX way, as two hours behind.
    text = re.sub(r"(GMT|UTC)(?=[+-])", "", text)
    try:
        # The default year is out of range, so that a text with no date is refused and not dated today.
        return date_parser.parse(
            text, dayfirst=day_first and not text[:4].isdigit(), default=datetime(1, 1, 1), tzinfos=zone
        )
    except ArithmeticError as error:
        raise ValueError(text) from error


def iso_time(utc_s: float) -> str:
    return datetime.fromtimestamp(round(utc_s, 3), UTC).isoformat().replace("+00:00", "Z")
