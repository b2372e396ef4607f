import pytest

from places.catalogue import NewPlace, add_place
from places.models import Place
from places.recognizing import recognize
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize(
    ("landmark", "conditions"),
    [(0, {"angle_deg": 30}), (1, {"weather": "dusk", "distance": 1.4}), (2, {"weather": "overcast", "hidden": 0.15})],
)
def test_a_known_place(studio, landmark, conditions):
    answer = recognize(studio.photo(landmark, **conditions))
    assert (answer["status"], answer["place"]) == ("found", PLACES[landmark])
    scores = [candidate["score"] for candidate in answer["candidates"]]
    assert scores == sorted(scores, reverse=True)


def test_an_unknown_building_of_the_same_parts_is_not_found(studio):
    answer = recognize(studio.photo(3), top=2)
    assert (answer["status"], answer["place"], len(answer["candidates"])) == ("not_found", None, 2)


def test_a_catalogue_of_one_place_still_says_no(studio, other_studio):
    Place.objects.exclude(name=PLACES[0]).delete()
    assert recognize(other_studio.photo(0))["status"] == "not_found"
    assert recognize(studio.photo(0))["status"] == "found"


def test_adding_the_same_again_adds_nothing(studio):
    place, added = add_place(NewPlace(PLACES[0], studio.boundary(0), [studio.pan(0, 15)]))
    assert (added, place.recordings.count(), Place.objects.count()) == (0, 2, len(PLACES))
