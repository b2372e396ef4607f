import shutil

import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.boundaries import around
from places import editing
from places.editing import GivenPlace
from places.models import Place
from tests.asking import recognize, upload
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


def listed(curator, place):
    return [(each["name"], each["state"]) for each in curator.get(f"/api/places/{place.pk}/recordings/").json()]


def test_a_damaged_photo_blocks_nothing_and_can_be_replaced_or_removed(
    curator, client, studio, damaged_photo, tmp_path
):
    good = shutil.copy(studio.photo(3, "sunny"), tmp_path / "good.jpg")
    (tmp_path / "empty.png").write_text("?")
    with runner.in_this_process():
        place = editing.add_place(
            GivenPlace("Fourth", around(50, 8), [damaged_photo, tmp_path / "empty.png", good])
        ).entry
    assert recognize(studio.photo(3))["place"] == "Fourth"
    assert (place.status.state, place.status.error[:18]) == ("failed", "cut.jpg is damaged")
    assert listed(curator, place) == [("cut.jpg", "failed"), ("empty.png", "failed"), ("good.jpg", "ready")]
    address, (cut, empty, _) = f"/api/places/{place.pk}/recordings/", place.recordings.all()
    assert {client.get(address).status_code, client.delete(f"{address}{cut.pk}/").status_code} == {401}
    with runner.in_this_process():
        curator.put(
            f"{address}{cut.pk}/", {"media": upload(shutil.copy(studio.photo(3, "dusk"), tmp_path / "new.jpg"))}
        )
        curator.delete(f"{address}{empty.pk}/")
    assert (place.status.state, listed(curator, place)) == ("ready", [("good.jpg", "ready"), ("new.jpg", "ready")])


def test_a_replacement_that_fails_leaves_the_old_recording(curator, damaged_photo):
    place = Place.objects.get(name=PLACES[0])
    before, views = listed(curator, place), place.views.count()
    with runner.in_this_process():
        editing.change(place, {}, replaced={place.recordings.first().pk: damaged_photo})
    assert (place.status.state, listed(curator, place), place.views.count()) == ("failed", before, views)


def test_what_a_failed_job_left_does_not_slip_in_later(curator, studio, settings):
    place, tasks = Place.objects.get(name=PLACES[0]), settings.JOB_TASKS
    settings.JOB_TASKS = tasks | {"index_place": "tests.core.test_status.fail"}
    with runner.in_this_process():
        editing.change(place, {}, media=[studio.photo(0)])
    settings.JOB_TASKS = tasks
    with runner.in_this_process():
        editing.change(place, {}, media=[studio.photo(0, "dusk")])
    assert [state for _, state in listed(curator, place)] == ["ready", "ready", "failed", "ready"]
    with runner.in_this_process():
        editing.retry(place)
    assert {state for _, state in listed(curator, place)} == {"ready"}


def test_the_same_pictures_under_a_second_name_are_noted_on_both(curator, studio):
    def notes():
        features = curator.get("/api/places/").json()["features"]
        return {
            each["properties"]["name"]: each["properties"]["notes"] for each in features if each["properties"]["notes"]
        }

    twin = editing.add_place(GivenPlace("Twin", around(50, 8), [studio.pan(0, 15)])).entry
    assert {name: note.split("“")[1].split("”")[0] for name, note in notes().items()} == {
        "Twin": PLACES[0],
        PLACES[0]: "Twin",
    }
    assert "cannot be told apart" in curator.get(f"/admin/places/place/{twin.pk}/change/").text
    curator.delete(f"/api/places/{twin.pk}/")
    assert notes() == {}


def test_a_rename_cannot_make_one_place_twice(studio):
    annex = editing.add_place(GivenPlace("Annex", studio.boundary(0), [])).entry
    with pytest.raises(GeoPlaceError, match="Another place on this spot"):
        editing.change(annex, {"name": PLACES[0]})


def test_a_job_that_is_killed_after_a_damaged_photo_still_reports_it(studio, damaged_photo):
    place = Place.objects.get(name=PLACES[0])
    editing.change(place, {}, media=[damaged_photo, studio.photo(0)])

    def kill(stage, share):
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runner.run(place.status.job, kill)
    while not (status := place.status).error and status.job:
        runner.run(status.job)
    assert status.error.startswith("cut.jpg is damaged")
