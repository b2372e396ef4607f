import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation import geo
from geoplace.vision.patches import PatchMatches
from routes.localization.alignment import Costs, Moment, align
from routes.localization.references import References
from routes.localization.scoring import contrasts
from routes.localization.smoothing import smooth_positions

FRAMES = 60


def street(two_way=False):
    along_m = np.arange(FRAMES) * 8.0
    return References(
        np.zeros(FRAMES, int), np.arange(FRAMES), along_m, np.outer(along_m, [1, 0, 0]), np.full(FRAMES, two_way)
    )


def moments(truth, references, reward=4.0):
    rewards = np.full((len(truth), FRAMES), -1.0)
    for row, frame in zip(rewards, truth, strict=True):
        if frame is not None:
            row[frame] = reward
    return [Moment(float(time_s), references, row, np.zeros((FRAMES, 1))) for time_s, row in enumerate(rewards)]


@given(st.lists(st.integers(0, 3), min_size=6, max_size=18))
def test_any_forward_drive_is_recovered(steps):
    truth = np.cumsum(steps).tolist()
    [journey] = align(moments(truth, street()), Costs())
    assert journey.references.number.tolist() == truth


@given(st.integers(0, 2**32 - 1))
def test_a_journey_never_jumps(seed):
    rewards = np.random.default_rng(seed).normal(0, 5, (20, FRAMES))
    journeys = align([Moment(float(t), street(), row, np.zeros((FRAMES, 1))) for t, row in enumerate(rewards)], Costs())
    assert journeys
    assert all((geo.steps_m(journey.references.xyz) <= Costs().longest_step_m).all() for journey in journeys)


def test_one_lucky_frame_is_no_journey():
    assert align(moments([None, None, 30, None], street(), reward=4), Costs()) == []


def test_a_cut_in_the_video_starts_a_new_journey():
    first, second = align(moments([0, 1, 2, 3, 40, 41, 42, 43], street()), Costs())
    assert (first.times_s[-1], second.times_s[0]) == (3, 4)


def test_only_a_two_way_sequence_is_followed_backwards_on_weak_evidence():
    backwards = list(range(20, 10, -1))
    assert align(moments(backwards, street(), reward=2), Costs()) == []
    assert len(align(moments(backwards, street(two_way=True), reward=2), Costs())) == 1


def test_smoothing_keeps_a_steady_drive_where_it_is():
    [journey] = align(moments(list(range(12)), street()), Costs())
    np.testing.assert_allclose(smooth_positions(journey), journey.references.xyz, atol=1e-6)


def test_smoothing_does_not_cut_corners():
    corner = street()
    corner.xyz[6:] = corner.xyz[6] + np.outer(corner.along_m[6:] - corner.along_m[6], [0, 1, 0])
    [journey] = align(moments(list(range(12)), corner), Costs())
    np.testing.assert_allclose(smooth_positions(journey), journey.references.xyz, atol=1e-6)


def test_candidates_that_match_nothing_do_not_make_a_look_alike_stand_out():
    support = np.zeros((FRAMES, 14, 18), np.float32)
    support[:6] = 0.03
    matches = PatchMatches(support, support, support, support)
    assert contrasts(matches, street().xyz)[:6].max() < 0.15
