"""What another model described is never compared, and is described again."""

import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.errors import OutdatedIndexError
from geoplace.vision.dinov2 import BACKBONE
from places import editing as place_editing
from places.models import View
from routes import editing as route_editing
from routes.models import FrameVector, Route, Sequence, Vocabulary
from tests.asking import locate, recognize
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


def test_a_place_of_another_backbone(studio):
    View.objects.filter(place__name=PLACES[0]).update(backbone="older")
    assert PLACES[0] not in str(recognize(studio.photo(0))["candidates"])
    with runner.in_this_process():
        place_editing.refresh_outdated()
    assert set(View.objects.values_list("backbone", flat=True)) == {BACKBONE}
    assert recognize(studio.photo(0))["place"] == PLACES[0]
    View.objects.update(backbone="older")
    with pytest.raises(OutdatedIndexError):
        recognize(studio.photo(0))


def test_routes_of_another_backbone(low_street_query):
    for model in (Sequence, Vocabulary):
        model.objects.update(backbone="older")
    with pytest.raises(OutdatedIndexError):
        locate(low_street_query[0])
    with runner.in_this_process():
        route_editing.rebuild(Route.objects.get(name="Low Street"))
    assert set(FrameVector.objects.values_list("sequence__backbone", "vocabulary__backbone")) == {(BACKBONE, BACKBONE)}
    assert locate(low_street_query[0])["status"] == "found"
    with runner.in_this_process() as jobs:
        route_editing.refresh_outdated()
    assert [job.task for job in jobs] == ["build_route", "publish_route"]
    assert set(Sequence.objects.values_list("backbone", flat=True)) == {BACKBONE}
