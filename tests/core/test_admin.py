import pytest
from bs4 import BeautifulSoup

from geoplace.core import storage
from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.core.privacy.models import NoGoArea
from geoplace.core.uploads.models import KeptFile
from geoplace.media.boundaries import around
from places.models import Place
from routes.models import Route
from tests.asking import upload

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


def fields_of(response):
    """What a browser would send back of the form in a page."""
    form, values = BeautifulSoup(response.text, "html.parser").select_one("#content-main form"), {}
    for box in form.select("input:not([type=file], [type=submit]), textarea, select"):
        if box.get("type") != "checkbox" or box.has_attr("checked"):
            chosen = box.select_one("option[selected]") or box
            value = (
                box.text.removeprefix("\n")
                if box.name == "textarea"
                else chosen.get("value", "on" * box.has_attr("checked"))
            )
            values.setdefault(box["name"], []).append(value)
    return values


def test_a_form_with_an_error_keeps_its_words_and_its_good_files(curator, short_drive, other_days_track, tmp_path):
    (tmp_path / "plan.pdf").write_text("?")
    (tmp_path / "broken.mp4").write_text("?")
    address, footage = "/admin/routes/route/add/", [short_drive, tmp_path / "plan.pdf", tmp_path / "broken.mp4"]
    page = curator.post(
        address, fields_of(curator.get(address)) | {"name": "Kept", "footage": list(map(upload, footage))}
    )
    assert [error.split()[0] for error in page.context["adminform"].form.errors["footage"]] == [
        "plan.pdf",
        "broken.mp4",
    ]
    page = curator.post(address, fields_of(page) | {"track": upload(other_days_track)})
    assert list(page.context["adminform"].form.errors) == ["offset_s"]
    assert curator.post(address, fields_of(page) | {"offset_s": 0}).status_code == 302
    recordings = Route.objects.get(name="Kept").recordings.all()
    assert [each.sha256 for each in recordings] == [storage.sha256(short_drive), storage.sha256(other_days_track)]
    assert not KeptFile.objects.exists()


def test_a_kept_file_is_only_its_senders(curator, admin_client, studio):
    page = curator.post("/admin/places/place/add/", {"name": "No outline", "footage": upload(studio.photo(0))})
    assert "A kept file is gone" in admin_client.post("/admin/places/place/add/", fields_of(page)).text


@pytest.mark.parametrize("kind", ["place", "route", "area"])
def test_a_form_opened_before_a_colleagues_edit_is_refused(curator, kind):
    row = {"place": Place, "route": Route}.get(kind, NoGoArea).objects.first()
    row = row or NoGoArea.objects.create(name="Area", boundary=to_geos(around(1, 1)))
    address = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
    mine = fields_of(curator.get(address))
    theirs = {"offset_s": "2.5"} if kind == "route" else {"outline": to_geos(around(5, 5)).geojson}
    for _ in range(2):  # a double click is no conflict
        assert curator.post(address, mine | theirs).status_code == 302
    refused = curator.post(address, mine | {"name": "Mine"})
    assert list(refused.context["adminform"].form.errors) == ["__all__", *theirs]
    assert (kind != "route" or "to “2.5”" in refused.text, type(row).objects.get(pk=row.pk).name) == (True, row.name)
    assert curator.post(address, fields_of(refused)).status_code == 302
    row = type(row).objects.get(pk=row.pk)
    assert row.name == "Mine"
    assert row.wanted_settings()["offset_s"] == 2.5 if kind == "route" else round(row.boundary.centroid.x) == 5


@pytest.mark.parametrize(("page", "model"), [("places/place", Place), ("privacy/nogoarea", NoGoArea)])
def test_a_double_click_adds_one(curator, page, model):
    for _ in range(2):
        assert (
            curator.post(f"/admin/{page}/add/", {"name": "Once", "outline": to_geos(around(5, 5)).geojson}).status_code
            == 302
        )
    assert model.objects.filter(name="Once").count() == 1


def test_recordings_are_listed_replaced_and_removed(curator, studio):
    place = Place.objects.earliest("pk")
    first, second = place.recordings.all()
    assert curator.get(f"/admin/places/recording/?place={place.pk}").context["cl"].result_count == 2
    with runner.in_this_process():
        curator.post(f"/admin/places/recording/{first.pk}/change/", {"footage": upload(studio.photo(0))})
        curator.post(f"/admin/places/recording/{second.pk}/delete/", {"post": "yes"})
    assert [(each.name, each.state) for each in place.recordings.all()] == [(studio.photo(0).name, "ready")]
    video = Route.objects.first().recordings.first()
    refused = curator.post(f"/admin/routes/recording/{video.pk}/delete/", {"post": "yes"}, follow=True)
    assert "Nothing was removed. A route needs footage" in refused.text


def test_a_waiting_change_can_be_given_up(curator):
    route = Route.objects.first()
    curator.patch(f"/api/routes/{route.pk}/", {"offset_s": 3}, format="json")
    curator.post("/admin/routes/route/", {"action": "give_up", "_selected_action": [route.pk]})
    assert (route.status.state, route.reread().wanted_settings()["offset_s"]) == ("ready", None)
