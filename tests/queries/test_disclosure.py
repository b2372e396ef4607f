import msgspec
import pytest
import shapely
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from geoplace.core.entries import to_geos
from geoplace.core.privacy.models import NoGoArea
from geoplace.queries.disclosure import disclose
from routes.answer import MatchedFrame, RouteAnswer, Sample
from routes.models import Route

pytestmark = pytest.mark.django_db
STEP_DEG = 1e-4
SHOWN, ALSO_SHOWN, HIDDEN, DELETED = range(9001, 9005)


@given(
    st.lists(st.tuples(st.sampled_from([SHOWN, SHOWN, ALSO_SHOWN, HIDDEN, DELETED]), st.booleans()), max_size=25),
    st.lists(st.tuples(st.floats(0, 25), st.floats(0.1, 4)), max_size=3),
)
def test_segments_tile_what_may_be_shown_and_touch_no_area(steps, spans):
    samples, journey = [], 0
    for t, (route, is_cut) in enumerate(steps):
        journey += is_cut
        lon = 8 + t * STEP_DEG
        samples.append(Sample(50, lon, route, "forward", 0.9, MatchedFrame(t, 50, lon + STEP_DEG / 2), t, journey))
    boxes = [shapely.box(8 + start * STEP_DEG, 49, 8 + (start + size) * STEP_DEG, 51) for start, size in spans]
    areas, answer = shapely.union_all(boxes), RouteAnswer(30, "appearance", samples, [])
    assert msgspec.convert(msgspec.to_builtins(answer), RouteAnswer) == answer
    with transaction.atomic():
        NoGoArea.objects.bulk_create(NoGoArea(boundary=to_geos(shapely.MultiPolygon([box]))) for box in boxes)
        Route.objects.bulk_create(Route(pk=pk, searchable=pk != HIDDEN) for pk in (SHOWN, ALSO_SHOWN, HIDDEN))
        result = disclose(answer)
        transaction.set_rollback(True)

    def is_outside(at):
        return not areas.intersects(shapely.Point(at.lon, at.lat))

    allowed = [sample for sample in samples if sample.route_id < HIDDEN and is_outside(sample)]
    assert [(p.t, p.frame_id) for p in result.track] == [(s.t, s.t if is_outside(s.frame) else None) for s in allowed]
    assert result.withdrawn == any(route == DELETED for route, _ in steps)
    drawn = []
    for segment in result.segments:
        line = result.track_of(segment)
        assert [point.t for point in line] == list(range(segment.start_t, segment.end_t + 1))
        assert len({samples[point.t].journey for point in line}) == 1
        assert {samples[point.t].route_id for point in line[:-1] or line} == {segment.route_id}
        assert len(line) == 1 or not areas.intersects(shapely.LineString([(p.lon, p.lat) for p in line]))
        drawn += [point.t for point in line[:-1]]
    assert len(drawn) == len(set(drawn)) == len(result.track) - len({point.journey for point in result.track})
