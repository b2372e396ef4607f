import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoplace.town.render import Lens, Scene
from geoplace.vision.framing import Orientation, picture_window
from geoplace.vision.overlays import shows_no_scene
from tests import editors


@pytest.fixture(scope="module")
def frames(studio):
    scene, start = Scene(studio.town), studio.town.junction(0, 1)
    return [scene.render(Lens(), start + np.array([12 * step, 0]), 90) for step in range(1, 6)]


@given(st.tuples(*[st.just(0) | st.integers(8, 150)] * 2), st.booleans(), st.sampled_from([0, 255]))
def test_the_picture_is_found_between_any_bars(frames, bars, beside, level):
    borders = (0, 0, *bars) if beside else (*bars, 0, 0)
    framed = [cv2.copyMakeBorder(each, *borders, cv2.BORDER_CONSTANT, value=(level, level, level)) for each in frames]
    rows, columns = picture_window(framed)
    expected = borders[0], len(framed[0]) - borders[1], borders[2], framed[0].shape[1] - borders[3]
    np.testing.assert_allclose([rows.start, rows.stop, columns.start, columns.stop], expected, atol=2)


def test_the_picture_is_found_on_its_blurred_copy(frames):
    rows, _ = picture_window(list(map(editors.on_its_blurred_copy, frames)))
    np.testing.assert_allclose([rows.start, rows.stop], [200, 200 + len(frames[0])], atol=2)


@given(st.sampled_from([0, 90, 180, 270]), st.booleans())
def test_an_orientation_is_undone(turned_deg, mirrored):
    picture = np.arange(6).reshape(2, 3)
    edited = np.rot90(np.fliplr(picture) if mirrored else picture, -turned_deg // 90)
    assert Orientation(turned_deg, mirrored).undo(edited).tolist() == picture.tolist()


def test_cards_and_blanks_show_no_scene(frames):
    noisy_black = np.random.default_rng(0).integers(0, 5, frames[0].shape, np.uint8)
    assert [shows_no_scene(each) for each in (editors.title_card(), noisy_black, frames[0])] == [True, True, False]
