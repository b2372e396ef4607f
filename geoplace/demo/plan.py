"""The demo's town and what is filmed in it."""

from geoplace.town.footage import SPHERE, Trip
from geoplace.town.layout import Town

SEED = 7
PLACES = ("Town Hall", "Corn Exchange", "Old Library", "Customs House")
ROUTES = {
    "Market Street": Trip([(0, 1), (2, 1), (2, 2), (3, 2)], stop_s=3, shake_deg=0.3),
    "North Road": Trip([(1, 0), (1, 3)], speed_m_s=13, speed_swing=0.2, shake_deg=0.3, lens=SPHERE),
}


def town() -> Town:
    return Town(SEED, blocks=3, landmarks=len(PLACES))
