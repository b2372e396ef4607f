import pytest

from geoplace.core.jobs.models import Job
from places.models import Place
from routes.models import Route

pytestmark = pytest.mark.usefixtures("catalogue")


def test_the_curators_group_curates_and_no_more(curator):
    for allowed in (
        "places/place",
        "routes/route",
        "queries/query",
        "privacy/nogoarea/add",
        f"routes/route/{Route.objects.first().pk}/delete",
    ):
        assert curator.get(f"/admin/{allowed}/").status_code == 200
    for refused in ("auth/user", "auth/group", "authtoken/tokenproxy"):
        assert curator.get(f"/admin/{refused}/").status_code == 403


def test_rebuild_and_retry_in_the_admin(curator):
    places = list(Place.objects.order_by("pk"))
    Job.objects.filter(task="index_place", subject=places[0].pk).update(status="failed", error="The disk was full.")
    assert "Failed: The disk was full." in curator.get("/admin/places/place/").text
    curator.post("/admin/places/place/", {"action": "retry", "_selected_action": [place.pk for place in places]})
    assert [place.status.state for place in Place.objects.order_by("pk")] == ["queued", "ready", "ready"]
    curator.post("/admin/places/place/", {"action": "rebuild", "_selected_action": [places[1].pk]})
    assert not places[1].recordings.filter(indexed=True).exists()
