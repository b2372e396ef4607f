import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from geoplace.core.entries import to_geos
from geoplace.core.jobs import runner
from geoplace.foundation.vicinity import Vicinity
from geoplace.media.boundaries import around
from geoplace.media.video import open_video
from geoplace.town.layout import to_lon_lat
from geoplace.town.render import Lens, Scene
from geoplace.vision.images import from_bytes, to_jpeg
from geoplace.vision.sift import Features
from places.editing import GivenPlace, add_place
from places.models import Classifier, Place, View
from tests.asking import locate, recognize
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
    edit = add_place(GivenPlace(PLACES[0], studio.boundary(0), [studio.pan(0, 15)]))
    assert (edit.queued, edit.entry.recordings.count(), Place.objects.count()) == (False, 2, len(PLACES))


@pytest.mark.parametrize("landmark", range(3))
def test_the_boosted_method(studio, landmark):
    answer = recognize(studio.photo(landmark, angle_deg=20), method="boosted")
    assert answer["place"] == PLACES[landmark]
    assert recognize(studio.photo(3), method="boosted")["status"] == "not_found"


def test_the_answer_carries_its_evidence(studio):
    [shown] = recognize(studio.photo(1))["places"]
    assert View.objects.get(pk=shown["view_id"]).place.name == PLACES[1]
    points = np.array(shown["points"])
    assert len(points) > 30
    assert points.min() >= 0
    assert points.max() <= 1


@pytest.mark.parametrize("method", ["auto", "boosted"])
def test_a_photo_of_two_places_names_both(studio, tmp_path, method):
    both = np.hstack([cv2.imread(str(studio.photo(landmark)))[:, 60:580] for landmark in (0, 2)])
    cv2.imwrite(str(tmp_path / "both.jpg"), both)
    assert {shown["place"] for shown in recognize(tmp_path / "both.jpg", method=method)["places"]} == {
        PLACES[0],
        PLACES[2],
    }


@pytest.mark.parametrize(("landmark", "expected"), [(2, PLACES[2]), (3, None)])
def test_a_place_in_a_corner_of_the_photo_is_found_there(studio, low_street_query, tmp_path, landmark, expected):
    street = cv2.resize(next(open_video(low_street_query[0]).sample(1, 768)).image, (768, 576))
    building = cv2.imread(str(studio.photo(landmark, "dusk", angle_deg=25)))
    street[-288:, -384:] = cv2.resize(building, (384, 288), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(tmp_path / "corner.jpg"), street)
    answer = recognize(tmp_path / "corner.jpg")
    assert answer["place"] == expected
    assert all(np.array(shown["points"])[:, :2].min() > 0.45 for shown in answer["places"])


def test_patches_are_the_evidence_where_no_keypoints_match(tmp_path):
    View.objects.update(features=Features.none().pack())
    view = View.objects.filter(place__name=PLACES[1]).first()
    (photo := tmp_path / "part.jpg").write_bytes(to_jpeg(from_bytes(view.image)[:, view.width // 5 :]))
    View.objects.filter(place=view.place).exclude(pk=view.pk).delete()
    x, y, view_x, view_y = np.array(recognize(photo)["places"][0]["points"]).T
    assert len(x) > 20
    assert np.abs([0.2 + 0.8 * x - view_x, y - view_y]).max() < 0.08


def position(studio, landmark):
    centre = studio.boundary(landmark).centroid
    return Vicinity(centre.y, centre.x)


@pytest.mark.parametrize("method", ["auto", "boosted"])
def test_a_wrong_position_forces_no_answer(studio, method):
    assert recognize(studio.photo(0), near=position(studio, 1), method=method)["place"] == PLACES[0]
    assert recognize(studio.photo(3), near=position(studio, 1), method=method)["place"] is None


def test_a_position_tells_twins_apart(studio, tmp_path):
    with runner.in_this_process():
        add_place(GivenPlace("Twin", around(50, 8), [studio.pan(0, 15), studio.pan(0, -15)]))
    photo = studio.photo(0)
    tied = recognize(photo)
    assert tied["status"] == "not_found"
    assert {lead["place"]: round(lead["confidence"], 1) for lead in tied["leads"][:2]} == {PLACES[0]: 0.5, "Twin": 0.5}
    assert recognize(photo, near=position(studio, 0))["place"] == PLACES[0]
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (50, 0, 0), 3: "E", 4: (8, 0, 0)}
    Image.open(photo).save(tmp_path / "tagged.jpg", exif=exif)
    assert recognize(tmp_path / "tagged.jpg")["place"] == "Twin"


@pytest.mark.parametrize("kind", ["photo", "panorama"])
def test_one_picture_is_a_recording(studio, other_studio, tmp_path, kind):
    path = studio.photo(3, "sunny")
    if kind == "panorama":
        sphere = Scene(studio.town).render(Lens(2400, 1200, 360), studio.town.landmarks[3].front - (0, 20), 0)
        Image.fromarray(sphere[..., ::-1]).save(
            path := tmp_path / "sphere.jpg", xmp=b'<x GPano:ProjectionType="equirectangular"/>'
        )
    with runner.in_this_process():
        add_place(GivenPlace("Fourth", studio.boundary(3), [path]))
    assert recognize(studio.photo(3, angle_deg=15))["place"] == "Fourth"
    # A panorama spreads its classifier over the whole circle, so a look-alike with pans of its own may outscore it.
    own, foreign = (
        next(c["score"] for c in recognize(photo, method="boosted")["candidates"] if c["place"] == "Fourth")
        for photo in (studio.photo(3, angle_deg=15), other_studio.photo(0))
    )
    assert own > 2 * foreign


def test_only_classifiers_that_a_new_place_confuses_are_trained_again(studio):
    Classifier.objects.update(negatives=60)
    before = dict(Classifier.objects.values_list("place__name", "trained"))
    with runner.in_this_process():
        add_place(GivenPlace("Twin", around(50, 8), [studio.pan(0, 15)]))
    after = dict(Classifier.objects.values_list("place__name", "trained"))
    assert {name for name in after if after[name] != before.get(name)} == {"Twin", PLACES[0]}


def test_a_route_lists_the_places_it_passes(low_street_query):
    path, truth = low_street_query
    lon, lat = to_lon_lat(truth.xy[80] + (0, 25))
    Place.objects.update(searchable=False)
    Place.objects.create(name="Kiosk", boundary=to_geos(around(lat, lon)), searchable=True)
    Place.objects.create(name="Far", boundary=to_geos(around(lat + 0.002, lon)), searchable=True)
    [passed] = locate(path)["places"]
    assert (passed["place"], passed["t"]) == ("Kiosk", pytest.approx(8, abs=1))
