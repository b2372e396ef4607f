"""The one reader of CSV files, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files
from geoplace.media.spelling import parse_degrees

SEPARATORS = ",;\t|"
TITLE_ROWS = 50
POSITION_COLUMNS = {
    "lat": "lat latitude gpslatitude gpslat positionlat latdeg latitudedeg y",
    "lon": "lon lng long longitude gpslongitude gpslon gpslong positionlong londeg longitudedeg x",
}
Value = TypeVar("Value")


@dataclass(frozen=True)
class Row:
    file_name: str
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def parse(self, column: str, parser: Callable[[str], Value], expected: str) -> Value:
        try:
            return parser(self[column])
        except ValueError:
            raise self.error(f"{column} is “{self[column][:60]}”, which is not {expected}") from None

    def position(self) -> tuple[float, float]:
        lat, lon = (self.parse(column, parse_degrees, "a number of degrees") for column in POSITION_COLUMNS)
        if abs(lat) > 90 or abs(lon) > 180:
            raise self.error(f"{lat:g}, {lon:g} is not on Earth: latitude runs to ±90 and longitude to ±180")
        return lat, lon

    def error(self, cause: str) -> GeoPlaceError:
        return GeoPlaceError(f"{self.file_name}, line {self.line}: {cause.rstrip('.')}.")


def read_table(path: Path, columns: Mapping[str, str], required: tuple[str, ...]) -> list[Row]:
    """The rows under the header. `columns` gives each column's accepted headings, best first."""
    text = files.read_text(path).rstrip("\x1a\0")
    try:
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            for header in islice(reader, TITLE_ROWS):
                places = _find_columns(header, columns)
                if all(column in places for column in required):
                    numbered = ((reader.line_num, cells) for cells in reader)
                    return list(_rows(path.name, numbered, header, places))
    except csv.Error as error:
        raise GeoPlaceError(f"{path.name} is not a table: {error}.") from error
    raise GeoPlaceError(f"{path.name} has no header row with the columns {', '.join(required)}.")


def _find_columns(header: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    # "Time (ms)" is tried as "timems" first, then without its unit.
    with_units = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    without_units = [re.sub(r"[(\[].{0,20}[)\]]|[\W_]", "", cell.lower()) for cell in header]
    places: dict[str, int] = {}
    for headings in (with_units, without_units):
        for column, accepted in columns.items():
            for heading in accepted.split():
                if heading in headings and headings.index(heading) not in places.values():
                    places.setdefault(column, headings.index(heading))
    return places


def _rows(
    file_name: str, numbered: Iterator[tuple[int, list[str]]], header: list[str], places: Mapping[str, int]
) -> Iterator[Row]:
    for count, (line, cells) in enumerate(numbered):
        if count > limits.TRACK_POINTS:
            raise GeoPlaceError(f"{file_name} is over the limit of {limits.TRACK_POINTS:,} rows.")
        filled = [cell for cell in cells if cell.strip()]
        if not filled or cells == header or (len(filled) == 1 and filled[0].startswith("#")):
            continue
        row = Row(
            file_name, line, {column: cells[place].strip() for column, place in places.items() if place < len(cells)}
        )
        if any(cell.strip() for cell in cells[len(header) :]):
            raise row.error("it has more cells than the header; put quotes around values that hold the separator")
        yield row
