import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation.choice import LEAST_CONFIDENCE, probabilities
from geoplace.foundation.vicinity import Vicinity

log_odds = st.lists(st.floats(-40, 200) | st.just(-np.inf), min_size=1, max_size=6).map(np.array)


@given(log_odds, st.data())
def test_favour_and_tries_never_add_evidence(values, data):
    distances_m = data.draw(st.lists(st.floats(0, 2e7), min_size=len(values), max_size=len(values)))
    favoured = probabilities(values, Vicinity(1, 1).favour(distances_m))
    assert 0 <= favoured.min() <= favoured.sum() <= probabilities(values).sum() + 1e-12 < 1
    assert (favoured <= probabilities(values[:, None])[:, 0] + 1e-12).all()
    assert probabilities(values, tries=2).sum() <= probabilities(values).sum() + 1e-12


@given(st.floats(6, 200), st.floats(0.85, 1))
def test_two_strong_hypotheses_are_a_tie_that_a_position_breaks(strength, share):
    both = np.array([strength, share * strength])
    assert probabilities(both).max() < LEAST_CONFIDENCE
    assert probabilities(both, Vicinity(1, 1).favour([300_000, 2000]))[1] > LEAST_CONFIDENCE


def test_all_within_the_radius_are_favoured_alike():
    assert Vicinity(1, 1, 500).favour([0, 499, 1000, 1e6]).tolist() == [1, 1, 0.25, 0.05]
