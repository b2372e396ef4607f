import numpy as np
import pytest

from geoplace.media.video import open_video
from tests.asking import locate
from tests.media import cameras

COPIES = {
    "rotated": (np.rot90, {"prepare": lambda stream: stream.set_display_rotation(-90)}),
    "mirrored": (np.fliplr, {"prepare": lambda stream: stream.set_display_rotation(0, hflip=True)}),
    "hdr": (cameras.as_hlg, {"prepare": cameras.tag_as_hlg, "codec": "libx265", "pixels": "yuv420p10le"}),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_as_a_phone_stores_it_gives_the_same_route(catalogue, low_street_query, tmp_path, kind):
    (path, truth), (store, options) = low_street_query, COPIES[kind]
    frames = list(open_video(path).sample(1, 480))
    copy = cameras.write_video(
        tmp_path / "copy.mov", [f.time_s for f in frames], lambda n: store(frames[n].image), **options
    )
    original, answer = locate(path), locate(copy)
    assert [s["route"] for s in answer["segments"]] == [s["route"] for s in original["segments"]]
    np.testing.assert_allclose(truth.errors_m(answer["track"]), truth.errors_m(original["track"]), atol=5)
