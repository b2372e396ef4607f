import pytest

from geoplace.core.entries import to_geos
from geoplace.media.boundaries import around
from places.models import Place

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize("zoom", [3, 12, 21])
def test_a_crowded_map_takes_two_queries_and_loses_no_place(client, django_assert_num_queries, zoom):
    boundaries = [to_geos(around(50 + row / 1000, 8 + column / 1000)) for row in range(30) for column in range(40)]
    Place.objects.bulk_create(Place(name="x" * 200, boundary=b, centre=b.centroid, searchable=True) for b in boundaries)
    with django_assert_num_queries(2):
        answer = client.get(f"/map/features?bbox=7.99,49.99,8.05,50.04&zoom={zoom}")
    assert len(answer.content) < 500_000
    assert sum(feature["properties"].get("count", 1) for feature in answer.json()["features"]) == 1200
