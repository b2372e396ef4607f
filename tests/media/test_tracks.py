import json
import zipfile
from contextlib import suppress
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.gps import Fix, build_track, read_track
from tests.media import cameras
from tests.media.cameras import START, gpx, nmea, northward, stamp

ROWS = northward(range(5))
CSV = "time,lat,lon\n" + "".join(f"{stamp(t)},{lat},{lon}\n" for t, lat, lon in ROWS)
LINE = {"type": "LineString", "coordinates": [[lon, lat] for _, lat, lon in ROWS]}
POINTS = [
    {"type": "Feature", "properties": {"Time": stamp(t)}, "geometry": {"type": "Point", "coordinates": [lon, lat]}}
    for t, lat, lon in ROWS
]
KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2">\n<Placemark><gx:Track>'
    + "".join(f"<when>{stamp(t)}</when><gx:coord>{lon} {lat} 9</gx:coord>\n" for t, lat, lon in ROWS)
    + f"<when>{stamp(9)}</when><gx:coord/></gx:Track></Placemark></kml>"
)
TEXTS = {
    "a.csv": CSV,
    "a.gpx": gpx(ROWS),
    "a.kml": KML,
    "a.geojson": json.dumps(
        {"type": "Feature", "properties": {"coordTimes": [stamp(row[0]) for row in ROWS]}, "geometry": LINE}, indent=1
    ),
    "points.json": json.dumps({"type": "FeatureCollection", "features": POINTS}, indent=1),
    "a.log": "".join(nmea(kind, *row) for row in ROWS for kind in ("GGA", "RMC")),
}
SAMPLES = {name: text.encode() for name, text in TEXTS.items()} | {"a.fit": cameras.fit(ROWS)}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")

    def write_and_read(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_track(folder / name)

    return write_and_read


def assert_is_the_track(track):
    np.testing.assert_allclose(
        np.column_stack([track.utc_s - START.timestamp(), track.lat, track.lon]), ROWS, atol=1e-6
    )


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, name, encoding, line_end):
    assert_is_the_track(read(name, TEXTS[name].replace("\n", line_end).encode(encoding)))


def test_fit_also_when_cut_short_and_kmz(read, tmp_path):
    assert_is_the_track(read("a.fit", cameras.fit(ROWS)))
    assert_is_the_track(read("a.fit", cameras.fit(northward(range(6)))[:-6]))
    with zipfile.ZipFile(tmp_path / "a.KMZ", "w") as archive:
        archive.writestr("doc.kml", KML)
    assert_is_the_track(read_track(tmp_path / "a.KMZ"))


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", "\t"),
        "sep=;\nMy drive;;\n\n" + CSV.replace(",", ";").replace("\n", "\n;;\n"),
        CSV.replace("time,lat,lon", " Timestamp (UTC) , LATITUDE [deg],Lng"),
        CSV.replace("2024-06-25T", "25.06.2024 ").replace("Z", ""),
        CSV.replace("2024-06-25T", "6/25/2024 ").replace("Z", " PM"),
        CSV.replace("2024-06-25T12", "2024-06-25 14").replace("Z", "+02:00"),
        CSV.replace("time", "date,time").replace("T", ","),
        CSV.replace(",8.0", ",8°0'0\"E"),
        "time,lat,lon\n" + "".join(f"{(START.timestamp() + t) * 1000:.0f},{lat},{lon}\n" for t, lat, lon in ROWS),
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert_is_the_track(read("a.csv", text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV.replace("2024-06-25T", "05/06/2024 "), "line 2: .* day/month or month/day"),
        (CSV.replace(".", ","), "line 2: it has more cells than the header"),
        (CSV.replace(str(ROWS[2][1]), "north"), "line 4: lat is “north”"),
        (CSV.replace("50.0,", "150.0,"), "line 2: .* not on Earth"),
        (CSV.replace("lat,", "height,"), "no header row with the columns lat, lon"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, cause):
    with pytest.raises(GeoPlaceError, match=cause):
        read("a.csv", text)


def test_seconds_into_the_video(read):
    assert read("a.csv", "time,lat,lon\n0:00,50,8\n1:01.5,50.001,8\n").video_s.tolist() == [0, 61.5]


def test_repeated_unordered_and_missing_times_with_a_segment_break(read):
    first = [ROWS[1], ROWS[0], (2, *ROWS[2][1:]), (2, *ROWS[3][1:])]
    track = read("a.gpx", gpx(first, [*northward([6]), (None, *northward([7])[0][1:]), *northward([8])]))
    assert (track.utc_s - START.timestamp()).tolist() == [0, 1, 2, 2.5, 6, 7, 8]
    assert track.starting_at(START.timestamp()).positions_at(np.array([1.5, 4, 7.5]))[1].tolist() == [0, -1, 1]


def test_nmea_with_a_late_date_across_midnight(read):
    start = START.replace(hour=23, minute=59, second=58)
    lines = [nmea("RMC" if row[0] > 2 else "GGA", *row, start=start) for row in ROWS]
    noise = [
        nmea("RMC", 5, 50, 8, start, status="V"),
        nmea("RMC", 6, 50, 8, start).replace("5000", "5100"),
        "$GPRMC,torn\n",
    ]
    track = read("a.nmea", "".join(lines + noise))
    assert track.utc_s.tolist() == [(start + timedelta(seconds=second)).timestamp() for second in range(5)]


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_any_bytes_give_a_track_or_a_clear_error(read, name, data):
    content = bytearray(SAMPLES[name])
    splices = st.tuples(
        st.integers(0, len(content)),
        st.integers(0, 40),
        st.binary(max_size=8) | st.sampled_from([b"1e999", b"nan", b"[]", b"null", b'"', b"-"]),
    )
    for start, length, inserted in data.draw(st.lists(splices, min_size=1, max_size=4)):
        content[start : start + length] = inserted
    with suppress(GeoPlaceError):
        track = read(name, data.draw(st.just(bytes(content)) | st.binary(max_size=200)))
        assert geo.is_position(track.lat, track.lon).all()
        assert track.utc_s is None or np.isfinite(track.utc_s).all()


@given(st.lists(st.tuples(st.floats(0, 100), st.floats(49.99, 50.01), st.integers(0, 1)), min_size=1, max_size=30))
def test_interpolation_stays_between_fixes_and_within_the_track(rows):
    track = build_track("test", [Fix(lat, 8, video_s=time_s, segment=segment) for time_s, lat, segment in rows])
    assert (np.diff(track.video_s) >= 0).all()
    moments = np.linspace(-5, 110, 200)
    xyz, piece = track.positions_at(moments)
    assert (piece[(moments < track.video_s[0] - 1e-3) | (moments > track.video_s[-1] + 1e-3)] == -1).all()
    lat = geo.to_lat_lon(xyz)[0]
    assert track.lat.min() - 1e-9 <= lat.min() <= lat.max() <= track.lat.max() + 1e-9
