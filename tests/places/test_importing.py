"""Files as people save them, through to the catalogue and its answers."""

import pytest

from geoplace.foundation.errors import GeoPlaceError
from places.editing import read_places
from tests.media import cameras


@pytest.fixture
def table(tmp_path):
    (tmp_path / "Photos").mkdir()
    cameras.write_photo(tmp_path / "Photos/a.jpg")
    return tmp_path / "places.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Café Müller", "Straße; “Ü”", "Château d’Eau", "É", "5 – €"])
def test_places_as_a_spreadsheet_saves_them(table, encoding, name):
    table.write_bytes(
        f'Our places;;;\r\n\r\nName;Latitude;Longitude;Media\r\n"{name}";50,5;-8,25;photos\\A.JPG\r\n;;;\r\n'.encode(
            encoding
        )
    )
    [place] = read_places(table)
    assert (place.name, place.media) == (name, [table.parent / "Photos/a.jpg"])
    assert place.boundary.centroid.coords[0] == pytest.approx((-8.25, 50.5))


def test_every_bad_row_is_named_by_its_line(table):
    table.write_text("name,lat,lon,media\nA,50,8,Photos\n\nB,north,8,Photos\nC,50,8,gone\n,50,8,Photos\n")
    with pytest.raises(
        GeoPlaceError, match=r"(?s)line 4: lat is.*line 5: .*gone does not exist.*line 6: A name.*3 of 4"
    ):
        read_places(table)
