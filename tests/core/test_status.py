"""An entry has one status, which every interface reads from its jobs."""

import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from places.models import Place
from routes import editing
from routes.models import Route

pytestmark = pytest.mark.usefixtures("catalogue")


def fail(subject, progress):
    raise GeoPlaceError("It broke.")


@pytest.fixture
def state(curator):
    def agreed(entry):
        kind = entry._meta.model_name
        said = curator.get(f"/api/{kind}s/{entry.pk}/").json()["properties"]["status"]
        listed = curator.get(f"/admin/{kind}s/{kind}/?status={said}&q={entry.name}").text
        assert f'data-status="{entry.pk}"' in listed
        assert ('status-ready">Ready' in listed) == (said == "ready")
        assert entry.status.state == said
        return said

    return agreed


def test_a_change_made_during_a_build_is_not_ready_when_that_build_ends(state):
    route = Route.objects.get(name="Low Street")
    editing.change(route, {"offset_s": 0.5})
    first, seen = route.status.job, set()

    def change_again(stage, share):
        if not seen:
            seen.add(state(route))
            editing.change(route, {"offset_s": 1.0})

    runner.run(first, change_again)
    assert (seen, state(route)) == ({"running"}, "queued")
    while job := route.status.job:
        runner.run(job)
    assert (state(route), route.reread().offset_s) == ("ready", 1.0)


def test_a_failure_stands_until_that_same_work_succeeds(state, settings):
    place, tasks = Place.objects.earliest("pk"), settings.JOB_TASKS
    for broken, submitted, expected in [
        ("train_place", "train_place", "failed"),  # as when a newcomer has it trained again
        ("", "train_place", "ready"),
        ("index_place", "index_place", "failed"),
        ("", "train_place", "failed"),
        ("", "index_place", "ready"),
    ]:
        settings.JOB_TASKS = tasks | {broken: f"{__name__}.fail"}
        with runner.in_this_process():
            runner.submit(submitted, place.pk)
        assert state(place) == expected
