from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from geoplace.town.footage import Trip, drive_frames, poses_of
from geoplace.town.render import Lens, Scene
from routes.localization.thi import bag_of_features as bags
from routes.localization.thi.graph_cut import graph_cut
from routes.localization.thi.height_image import observe_all
from routes.localization.thi.skyline import segment_sky, skyline_rows
from tests.conftest import STREETS


def whole_numbers(shape, low, high):
    return arrays(np.float32, shape, elements=st.integers(low, high))


@given(whole_numbers((3, 3), -6, 6), whole_numbers((3, 2), 0, 4), whole_numbers((2, 3), 0, 4))
def test_the_graph_cut_finds_the_best_labelling(gain, across, down):
    def earnings(labels):
        return (
            gain[labels].sum() - across[labels[:, 1:] != labels[:, :-1]].sum() - down[labels[1:] != labels[:-1]].sum()
        )

    best = max(earnings(np.reshape(labels, (3, 3))) for labels in product([False, True], repeat=9))
    assert earnings(graph_cut(gain, across, down)) == best


@pytest.mark.parametrize("exposure", [1.0, 0.3])
def test_clouds_and_cables_go_and_a_lamp_post_stays(exposure):
    frame = np.full((270, 480, 3), (230, 180, 130), np.uint8)
    cv2.ellipse(frame, (130, 50), (70, 22), 0, 0, 360, (250, 250, 250), -1)
    frame = cv2.GaussianBlur(frame, (0, 0), 5)
    frame[140:] = np.random.default_rng(0).integers(30, 130, (13, 48, 3)).repeat(10, 0).repeat(10, 1)
    frame[60:140, 300:304] = frame[90:92] = 40
    rows = skyline_rows(segment_sky((frame * exposure).astype(np.uint8)))
    assert np.abs(rows[150:152] - 30).max() <= 1
    assert np.abs(np.delete(rows, np.s_[148:154]) - 70).max() <= 1


def traced(studio, trip):
    poses = poses_of(studio.town, trip)
    return observe_all(zip(poses.times_s, drive_frames(Scene(studio.town), Lens(), poses), strict=True))


def test_the_foe_takes_out_pitch_shake(studio):
    builder = traced(studio, Trip(STREETS["Low Street"], shake_deg=1.0, part=(0, 0.5)))
    corrected, raw = (
        np.median(np.abs(np.diff(builder.build(correct_vibration=on).heights[:, 100:140], axis=0)))
        for on in (True, False)
    )
    assert corrected < 0.7 * raw


def test_a_red_light_and_the_speed_leave_the_thi_as_long(studio):
    steady, stopping = (
        len(traced(studio, Trip(STREETS["Low Street"], part=(0, 0.5), **driving)).build())
        for driving in ({"speed_m_s": 13}, {"speed_m_s": 8, "stop_s": 10})
    )
    assert stopping == pytest.approx(steady, rel=0.15)


def test_the_tree_finds_nearly_the_nearest_word():
    random = np.random.default_rng(0)
    centres = random.random((64, 128), np.float32)
    descriptors = np.repeat(centres, 5, axis=0) + random.normal(0, 0.01, (320, 128)).astype(np.float32)
    tree = bags.hierarchical_kmeans(descriptors)
    leaves = tree.centres[1:].reshape(-1, 128)
    exact = np.linalg.norm(descriptors[:, None] - leaves, axis=-1).argmin(axis=1)
    assert tree.size == len(leaves) == 64
    assert (tree.words(descriptors) == exact).mean() > 0.95


def test_a_word_in_every_window_counts_for_little():
    def histogram(*words):
        return bags.window_histograms(bags.WINDOW_ROWS, np.zeros(len(words)), np.array(words), 8)

    index = bags.InvertedIndex([histogram(0, 0, 0, 1), histogram(0, 2), histogram(0, 3)])
    assert index.inner_products(histogram(0, 0, 0, 2)).argmax() == 1
