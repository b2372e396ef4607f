import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation import geo
from geoplace.vision.patches import PatchMatches
from routes.localization.alignment import Costs, Moment, align
from routes.localization.hypotheses import Reading, hypotheses
from routes.localization.references import References
from routes.localization.scoring import Evidence
from routes.localization.shares import shares
from routes.localization.smoothing import smooth_positions

FRAMES = 60


def street(two_way=False):
    along_m = np.arange(FRAMES) * 8.0
    return References(
        np.zeros(FRAMES, int), np.arange(FRAMES), along_m, np.outer(along_m, [1, 0, 0]), np.full(FRAMES, two_way)
    )


def round_a_corner():
    corner = street()
    corner.xyz[6:] = corner.xyz[6] + np.outer(corner.along_m[6:] - corner.along_m[6], [0, 1, 0])
    return corner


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
    [journey] = align(moments(list(range(12)), round_a_corner()), Costs())
    np.testing.assert_allclose(smooth_positions(journey), journey.references.xyz, atol=1e-6)


def shares_of(support):
    support = support.astype(np.float32)
    return shares(PatchMatches(support, support / 2, support, support), street(), 30)


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 1))
def test_a_share_does_not_depend_on_how_well_everything_matches(seed, weather):
    support = np.random.default_rng(seed).random((FRAMES, 4, 5))
    np.testing.assert_allclose(shares_of(support * weather), shares_of(support), atol=1e-4)


def test_a_stamp_along_a_route_neither_adds_to_a_share_nor_hides_one():
    support = np.random.default_rng(0).random((FRAMES, 14, 18)) ** 8 / 10
    support[20, :7] += 0.1
    stamped = support.copy()
    support[:, -2:], stamped[:, -2:] = 0, 0.9
    assert shares_of(stamped)[:, 0].argmax() == 20
    np.testing.assert_allclose(shares_of(stamped), shares_of(support), atol=1e-6)


def test_a_rival_street_takes_from_the_share_alone():
    support = np.zeros((FRAMES, 14, 18))
    support[[5, 50]] = 0.2
    np.testing.assert_allclose(shares_of(support)[[5, 50]], [[1 / 2, 2 / 3]] * 2, atol=0.01)


def parts_of(references, cut):
    """The moments of each hypothesis, for a sure drive along these frames whose picture changes abruptly once."""
    evidence = np.zeros((1, len(Evidence)))
    seen = [Moment(float(number), references[[number]], np.array([4.0]), evidence) for number in range(12)]
    return [(each.moments.start, each.moments.stop) for each in hypotheses(Reading(seen, np.arange(12), [cut]))]


def test_an_abrupt_change_of_view_is_a_cut_unless_the_route_turns_there():
    assert parts_of(street(), cut=7) == [(0, 7), (7, 12)]
    assert parts_of(round_a_corner(), cut=7) == [(0, 12)]
