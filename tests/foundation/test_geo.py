import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation import geo


@given(st.floats(-89, 89), st.floats(-179.999, 179.999))
def test_positions_survive_the_trip_through_space(lat, lon):
    np.testing.assert_allclose(geo.to_lat_lon(geo.to_xyz(lat, lon)), (lat, lon), atol=1e-9)


@pytest.mark.parametrize(("north", "east", "bearing"), [(1, 0, 0), (0, 1, 90), (-1, 0, 180), (0, -1, 270)])
def test_bearings(north, east, bearing):
    found = geo.bearing_deg(geo.to_xyz(50, 10), geo.to_xyz(50 + north * 1e-4, 10 + east * 1e-4))
    assert (found - bearing + 180) % 360 - 180 == pytest.approx(0, abs=0.01)


def test_a_line_is_cut_at_the_antimeridian():
    parts = geo.lines(np.zeros(4), np.array([179.8, 179.9, -179.9, -179.8]), np.zeros(4))
    assert [[lon for lon, _ in part] for part in parts] == [[179.8, 179.9], [-179.9, -179.8]]
