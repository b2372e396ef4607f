"""Large inputs that are within the limits, each read by a process of its own so that its peak memory is known."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import shapely
from PIL import Image

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.boundaries import clean_boundary
from geoplace.media.photos import open_photo
from tests.media import cameras

PROBE = """
import pathlib, resource, sys
from geoplace.media.inspection import inspect
inspect(pathlib.Path(sys.argv[1]))
own = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def peak_mb(path):
    return int(subprocess.run([sys.executable, "-c", PROBE, path], capture_output=True, check=True).stdout) / 1000


def test_the_largest_png_with_alpha_takes_under_one_and_a_half_gigabytes(tmp_path):
    side, packer = 15_780, zlib.compressobj(1)
    pixels = b"".join(packer.compress(bytes(1 + 4 * side)) for _ in range(side)) + packer.flush()
    chunks = {b"IHDR": struct.pack(">2I5B", side, side, 8, 6, 0, 0, 0), b"IDAT": pixels, b"IEND": b""}
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(len(c).to_bytes(4) + kind + c + zlib.crc32(kind + c).to_bytes(4) for kind, c in chunks.items())
    )
    assert peak_mb(tmp_path / "a.png") < 1500


def test_a_format_with_a_hungry_decoder_has_a_lower_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PHOTO_DECODING_BYTES", 100 * 100 * 5)
    for name in ("a.png", "a.webp"):
        Image.new("RGB", (100, 100)).save(tmp_path / name)
    assert open_photo(tmp_path / "a.png").width == 100
    with pytest.raises(GeoPlaceError, match="for its format"):
        open_photo(tmp_path / "a.webp")


def test_exiftool_does_not_hold_the_video_in_memory(tmp_path):
    path = cameras.write_video(tmp_path / "a.mp4", cameras.seconds(1))
    with path.open("ab") as file:
        file.write(cameras.box(b"pads", b"x" * 300_000_000) + cameras.box(b"free"))
    assert peak_mb(path) < 250
    path.unlink()


def test_a_tangle_is_refused_and_a_long_outline_with_a_slip_is_mended():
    with pytest.raises(GeoPlaceError, match="too tangled"):
        clean_boundary(shapely.Polygon(np.random.default_rng(0).random((2000, 2)) / 100 + (8, 50)))
    circle = shapely.get_coordinates(shapely.Point(8, 50).buffer(0.01, quad_segs=5000))
    circle[[10, 20]] = circle[[20, 10]]
    assert clean_boundary(shapely.Polygon(circle)).area == pytest.approx(np.pi * 1e-4, rel=1e-3)
