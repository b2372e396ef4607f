"""Nothing that is not the scene counts as evidence for a place."""

from itertools import chain

import cv2
import numpy as np
import pytest

from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.core.privacy.models import NoGoArea
from geoplace.media.boundaries import around
from geoplace.media.video import open_video
from geoplace.town.footage import write_video
from geoplace.vision.images import from_bytes
from geoplace.vision.overlays import shows_no_scene
from places.editing import GivenPlace, add_place
from places.models import Place, View
from tests import editors
from tests.asking import ask, evidence, recognize, reread
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


def saved(path, picture):
    cv2.imwrite(str(path), picture)
    return path


def test_a_black_photo_is_not_a_pan_that_fades_in(studio, tmp_path):
    frames = [frame.image for frame in open_video(studio.pan(3)).sample(0.5, 480)]
    write_video(tmp_path / "fade.mp4", chain([frames[0] * 0] * 4, frames), 2)
    with runner.in_this_process():
        place = add_place(GivenPlace("Faded", studio.boundary(3), [tmp_path / "fade.mp4"])).entry
    assert {shows_no_scene(from_bytes(view.image)) for view in place.views.all()} == {False}
    answer = recognize(saved(tmp_path / "black.jpg", np.zeros((400, 300, 3), np.uint8)))
    assert (answer["status"], answer["confidence"], answer["leads"]) == ("not_found", 0, [])


def test_a_card_is_refused_as_a_recording(tmp_path):
    with runner.in_this_process() as jobs:
        add_place(GivenPlace("Card", around(50, 8), [saved(tmp_path / "card.png", editors.title_card())]))
    assert "card.png shows no scene" in jobs[0].error


def test_a_stamp_on_one_place_names_no_other_building_after_it(studio, other_studio, tmp_path):
    def stamped(name, path, number):
        return saved(tmp_path / name, editors.stamped(cv2.imread(str(path)), number))

    with runner.in_this_process():
        add_place(GivenPlace("Surveyed", studio.boundary(3), [stamped("own.jpg", studio.photo(3, "sunny"), 1)]))
    assert recognize(stamped("foreign.jpg", other_studio.photo(0), 2))["place"] is None
    assert recognize(stamped("known.jpg", studio.photo(1), 3))["place"] == PLACES[1]
    assert recognize(stamped("again.jpg", studio.photo(3, angle_deg=15), 4))["place"] == "Surveyed"
    assert recognize(tmp_path / "own.jpg")["place"] == "Surveyed"


def test_an_area_hides_a_lead_and_its_picture(client, studio):
    twin = Place.objects.create(name="Twin", boundary=to_geos(around(50, 8)), searchable=True)
    views = list(View.objects.filter(place__name=PLACES[0]))
    for view in views:
        view.pk, view.place = None, twin
    View.objects.bulk_create(views)
    query = ask(client, studio.photo(0))
    [lead] = (lead for lead in query["result"]["leads"] if lead["place"] == "Twin")
    assert (lead["lat"], lead["lon"]) == pytest.approx((50, 8))
    assert evidence(client, query, "view", lead["view_id"]).status_code == 200
    NoGoArea.objects.create(name="Private", boundary=twin.boundary)
    assert "Twin" not in str(reread(client, query))
    assert evidence(client, query, "view", lead["view_id"]).status_code == 404
