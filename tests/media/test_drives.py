"""Putting frames on a track."""

from datetime import timedelta

import numpy as np
import pytest

from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.drives import read_drive, tracks_beside
from geoplace.media.inspection import inspect
from tests.media import cameras
from tests.media.cameras import START, gpx, marked, northward, seconds, write_photo, write_video


def metres_north(drive):
    return (geo.to_lat_lon(drive.xyz)[0] - 50) / cameras.DEGREES_PER_M


@pytest.fixture
def track(tmp_path):
    def write(content, name="track.gpx"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return [tmp_path / name]

    return write


@pytest.mark.parametrize(
    ("clock_s", "said"),
    [(2 * 3600 + 5, "its start in UTC+2"), (-7 * 3600 + 25, "its end in UTC-7"), (19_800 + 5, "UTC+5.5")],
)
def test_a_local_clock_at_the_start_or_the_end(tmp_path, track, clock_s, said):
    video = write_video(tmp_path / "a.mp4", seconds(20), clock=START + timedelta(seconds=clock_s))
    drive = read_drive([video], track(gpx(northward(range(31)))))
    assert metres_north(drive)[0] == pytest.approx(50, abs=1)
    assert said in " ".join(drive.notes)


def test_several_readings_that_fit_are_put_to_the_curator(tmp_path, track):
    video = write_video(tmp_path / "a.mp4", seconds(10), clock=START + timedelta(seconds=40))
    tracks = track(gpx(northward(range(100))))
    with pytest.raises(GeoPlaceError, match=r"several ways.* 30 if the clock shows its end.* 40 if"):
        read_drive([video], tracks)
    assert metres_north(read_drive([video], tracks, offset_s=30))[0] == pytest.approx(300, abs=1)


def test_a_track_from_another_day_is_refused_unless_told_to_align_starts(tmp_path, track):
    video = write_video(tmp_path / "a.mp4", seconds(10), clock=START + timedelta(days=3))
    tracks = track(gpx(northward(range(11))))
    with pytest.raises(GeoPlaceError, match=r"2024-06-28T12:00:00Z to .*2024-06-25T12:00:00Z to"):
        read_drive([video], tracks)
    assert len(read_drive([video], tracks, offset_s=0).xyz) == 100


def test_a_track_without_times_cannot_be_matched(tmp_path, track):
    with pytest.raises(GeoPlaceError, match="no times"):
        read_drive([write_video(tmp_path / "a.mp4", seconds(2))], track(gpx([(None, 50, 8), (None, 50.001, 8)])))


def test_gopro_fixes_are_spread_over_their_packets_and_need_a_lock(tmp_path):
    video = write_video(tmp_path / "a.mp4", seconds(5), clock=START - timedelta(days=400))
    packets = [cameras.gopro_packet(northward(second + seconds(1)), lock=3 * (second > 0)) for second in range(5)]
    cameras.add_metadata_track(video, b"gpmd", packets, 1000)
    drive = read_drive([video], [])
    np.testing.assert_allclose(metres_north(drive), np.arange(10, 50), atol=0.1)
    assert "dropped 10 of 50 fixes with no lock" in " ".join(drive.notes)


def test_a_time_lapse_takes_its_speed_from_utc(tmp_path):
    video = write_video(tmp_path / "a.mp4", seconds(2))
    cameras.add_metadata_track(
        video, b"gpmd", [cameras.gopro_packet(northward([5 * frame])) for frame in range(20)], 100
    )
    np.testing.assert_allclose(metres_north(read_drive([video], [])), np.arange(20) * 50, atol=0.1)


def test_a_dashcam_log(tmp_path):
    video = write_video(tmp_path / "-a.mp4", seconds(10))
    cameras.add_blackvue_gps(video, northward(range(11)))
    np.testing.assert_allclose(metres_north(read_drive([video], [])), np.arange(100), atol=0.1)


def test_consecutive_files_whose_ends_have_no_fix(tmp_path):
    videos = [write_video(tmp_path / f"{number}.mp4", seconds(10)) for number in range(2)]
    for number, video in enumerate(videos):
        cameras.add_camm_gps(video, northward(10 * number + np.arange(2, 9)), first_ms=2000)
    drive = read_drive(videos, [])
    np.testing.assert_allclose(metres_north(drive), np.arange(20, 181), atol=0.1)
    assert "Dropped 39 of 200 frames" in " ".join(drive.notes)
    assert [number for number, _ in drive.images(np.array([0, 79, 80, 160]), 64)] == [0, 79, 80, 160]


def test_bad_fixes_go_a_stop_stays_and_a_gap_is_not_bridged(tmp_path, track):
    stale = [(0, 48.1, 11.5), (1, 48.1, 11.5), (2, 0, 0)]
    stop = [(time_s, *northward([10])[0][1:]) for time_s in range(11, 20)]
    rows = [*stale, *northward(range(3, 6)), (6, 51, 8), *northward(range(7, 11)), *stop, *northward(range(50, 61))]
    drive = read_drive([write_video(tmp_path / "a.mp4", seconds(60, fps=2))], track(gpx(rows)), offset_s=-3)
    north = metres_north(drive).round()
    assert (north.min(), (north == 100).sum(), ((north > 100) & (north < 500)).sum()) == (30, 19, 0)
    assert len(set(drive.piece)) == 2
    assert (north[drive.every(4.9)] == 100).sum() == 1


def test_a_location_tag_is_no_route_and_a_track_file_always_wins(tmp_path, track):
    edited = write_video(tmp_path / "edit.mp4", seconds(5), tags={"location": "+50.0000+008.0000/"})
    with pytest.raises(GeoPlaceError, match=r"only one location tag.*track file"):
        read_drive([edited], [])
    video = write_video(tmp_path / "Drive.MP4", seconds(5))
    cameras.add_camm_gps(video, northward(range(100, 106)))
    assert inspect(video)["gps"]["fixes"] == 6
    track(gpx(northward(range(6))), "drive.GPX")
    assert metres_north(read_drive([video], tracks_beside([video])))[0] == pytest.approx(0, abs=0.1)


def test_a_drive_across_the_antimeridian(tmp_path, track):
    rows = [(second, -16.8, (179.9995 + second * 1e-4 + 180) % 360 - 180) for second in range(11)]
    drive = read_drive([write_video(tmp_path / "a.mp4", seconds(10))], track(gpx(rows)))
    assert geo.travelled_m(drive.xyz)[-1] == pytest.approx(105, abs=2)


def test_photos_go_by_time_then_subsecond_then_natural_name(tmp_path):
    shots = {"b10.jpg": (1, "5"), "b9.jpg": (1, "5"), "c.jpg": (1, "20"), "z.jpg": (0, "")}
    for metres, (name, (second, fraction)) in zip((30, 20, 10, 0), shots.items(), strict=True):
        write_photo(
            tmp_path / name,
            position=(northward([metres], 1)[0][1:]),
            taken=START + timedelta(seconds=second),
            subsecond=fraction,
        )
    np.testing.assert_allclose(metres_north(read_drive(list(tmp_path.iterdir()), [])), [0, 10, 20, 30], atol=0.5)


def test_photos_without_times_keep_the_order_of_their_table(tmp_path, track):
    photos = [
        write_photo(tmp_path / f"{name}.jpg", marked() // shade) for name, shade in (("a", 1), ("b", 4), ("c", 1))
    ]
    drive = read_drive(photos, track("File;Lat;Lon\nphotos\\B.JPG;50,5;8\na;50;8\n", "track.csv"))
    assert geo.to_lat_lon(drive.xyz)[0].round(6).tolist() == [50.5, 50]
    assert next(drive.images(np.array([0]), 64))[1].max() < 100
    assert "Dropped 1 of 3 photos" in " ".join(drive.notes)
