import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files
from geoplace.media.photos import open_photo
from geoplace.media.video import open_video
from tests.media import cameras
from tests.media.cameras import marked, seconds, write_photo, write_video

# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def first_image(path):
    return next(open_video(path).sample(1, 480)).image


def assert_upright(image):
    assert image.shape == marked().shape
    assert cv2.absdiff(image, marked()).mean() < 8


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv", "a.webm", "a.avi", "a.ts", "hevc.mp4", "hevc.ts"])
def test_containers_and_codecs_give_each_frame_at_its_time(tmp_path, name):
    path = write_video(
        tmp_path / name,
        seconds(3),
        lambda n: np.full((64, 96, 3), 8 * n, np.uint8),
        codec="libx265" if "hevc" in name else None,
    )
    video = open_video(path)
    assert (len(video.times_s), video.notes) == (30, ())
    assert [(round(f.time_s, 2), round(f.image.mean() / 8)) for f in video.sample(1, 64)] == [(0, 0), (1, 10), (2, 20)]


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_whole_display_matrix_is_applied(tmp_path, turns, mirrored):
    stored = np.rot90(np.fliplr(marked()) if mirrored else marked(), -turns)
    path = write_video(
        tmp_path / "a.mp4", seconds(1), stored, prepare=lambda s: s.set_display_rotation(90 * turns, hflip=mirrored)
    )
    assert_upright(first_image(path))


def test_a_variable_frame_rate(tmp_path):
    times_s = [*seconds(1, fps=25), *(1 + seconds(3, fps=2))]
    video = open_video(write_video(tmp_path / "a.mp4", times_s))
    np.testing.assert_allclose(video.times_s, times_s, atol=2e-3)
    assert video.notes == ()


def test_hdr_is_tone_mapped(tmp_path):
    scene = np.tile(np.linspace(10, 220, 96)[:, None] * (0.6, 0.8, 1), (64, 1, 1))
    path = write_video(
        tmp_path / "a.mp4",
        seconds(1),
        cameras.as_hlg(scene),
        codec="libx265",
        pixels="yuv420p10le",
        prepare=cameras.tag_as_hlg,
    )
    assert np.abs(first_image(path) - scene).mean() < 5


def test_a_file_cut_short(tmp_path):
    def noise(number):
        return np.random.default_rng(number).integers(0, 255, (64, 96, 3), np.uint8)

    for name, options in (("indexed.mp4", {"movflags": "faststart"}), ("unindexed.mp4", None)):
        whole = write_video(tmp_path / name, seconds(10), noise, options=options).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    video = open_video(tmp_path / "indexed.mp4")
    assert 4 <= len(list(video.sample(1, 64))) <= 6
    assert "cut short" in video.notes[0]
    with pytest.raises(GeoPlaceError, match="incomplete"):
        open_video(tmp_path / "unindexed.mp4")


def test_binary_tags(tmp_path):
    path = write_video(tmp_path / "a.mp4", seconds(1), tags={"title": "XXXXXX"})
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", b"\xff\xfe\x80\x81\xc3\x28"))
    assert_upright(first_image(path))


@pytest.mark.parametrize("name", ["a.360", "a.insv"])
def test_raw_spheres_are_refused(tmp_path, name):
    with pytest.raises(GeoPlaceError, match="equirectangular"):
        open_video(write_video(tmp_path / "a.mp4", seconds(1)).rename(tmp_path / name))


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile a.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_opens_no_other_file(tmp_path, playlist):
    write_video(tmp_path / "a.ts", seconds(1))
    (tmp_path / "list.mp4").write_text(playlist)
    with pytest.raises(GeoPlaceError, match="is not an MP4"):
        open_video(tmp_path / "list.mp4")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_photos_in_every_orientation(tmp_path, suffix, orientation):
    photo = open_photo(write_photo(tmp_path / f"a.{suffix}", STORED[orientation](marked()), orientation=orientation))
    assert (photo.width, photo.height) == (96, 64)
    assert_upright(photo.image(480))


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "P", "I;16"])
def test_grey_and_transparent_photos(tmp_path, mode):
    grey = Image.new("I;16", (32, 32), 100 * 257) if mode == "I;16" else Image.new("L", (32, 32), 100).convert(mode)
    grey.save(tmp_path / "a.png")
    assert open_photo(tmp_path / "a.png").image(480).tolist() == np.full((32, 32, 3), 100).tolist()


def test_a_zeroed_position_is_none_and_xmp_is_read(tmp_path):
    assert open_photo(write_photo(tmp_path / "a.jpg", position=(0, 0))).position is None
    assert open_photo(write_photo(tmp_path / "b.jpg", position=(IFDRational(0, 0), 8))).position is None
    xmp = b'<d exif:GPSLatitude="33,30.6S"><exif:GPSLongitude>70,15,36W</exif:GPSLongitude></d>'
    assert open_photo(write_photo(tmp_path / "c.jpg", xmp=xmp)).position == pytest.approx((-33.51, -70.26))


def test_a_zip_gives_its_files_without_clutter_and_stays_in_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in (
            "d/10.JPG",
            "d/9.jpg",
            "d/._9.jpg",
            "__MACOSX/d/9.jpg",
            "d/.DS_Store",
            "d/Thumbs.db",
            "../../up.jpg",
        ):
            archive.writestr(name, "x")
    with files.gathered([tmp_path / "a.zip"]) as found:
        assert [path.name for path in found] == ["9.jpg", "10.JPG", "up.jpg"]
        assert found[2].parent == found[0].parent.parent


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jpg", bytes(2**25))
    with pytest.raises(GeoPlaceError, match="would unpack to over"):
        files.unzip(tmp_path / "bomb.zip", tmp_path / "out")
    with pytest.raises(GeoPlaceError, match="limit of 6 hours"):
        open_video(write_video(tmp_path / "long.mkv", [0, 1, 2, 7 * 3600]))
    monkeypatch.setattr(limits, "PHOTO_PIXELS", 1000)
    with pytest.raises(GeoPlaceError, match="megapixels"):
        open_photo(write_photo(tmp_path / "a.png"))
