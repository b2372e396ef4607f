"""One small generated town, filmed and indexed once. Each test's changes to it are rolled back."""

from dataclasses import dataclass
from pathlib import Path

import pytest
import shapely
from django.contrib.auth.models import Group, User
from rest_framework.test import APIClient

from geoplace.core.accounts import api_token
from geoplace.core.jobs import runner
from geoplace.town import footage
from geoplace.town.footage import Poses, Trip
from geoplace.town.layout import Town, to_lon_lat
from geoplace.town.render import Scene
from geoplace.vision.images import to_jpeg
from places.editing import GivenPlace, add_place
from routes.editing import add_route
from tests.media import cameras

STREETS = {"Low Street": [(0, 1), (2, 1)], "High Street": [(2, 1), (2, 3)]}
PLACES = ("Hall", "Library", "Exchange")


@dataclass
class Studio:
    town: Town
    folder: Path

    def drive(self, name, trip, weather="overcast", with_track=False) -> tuple[Path, Poses]:
        path = self.folder / name
        return path, footage.film_drive(Scene(self.town, weather, len(name)), trip, path, with_track=with_track)

    def pan(self, landmark, angle_deg=0):
        path = self.folder / f"pan-{landmark}-{angle_deg}.mp4"
        if not path.exists():
            footage.write_video(
                path, footage.pan_frames(Scene(self.town), self.town.landmarks[landmark], angle_deg), 10
            )
        return path

    def photo(self, landmark, weather="morning", **pose):
        path = self.folder / f"photo-{landmark}-{weather}-{'-'.join(map(str, pose.values()))}.jpg"
        path.write_bytes(to_jpeg(footage.still(Scene(self.town, weather, 5), self.town.landmarks[landmark], **pose)))
        return path

    def boundary(self, landmark):
        return shapely.MultiPolygon([shapely.Polygon(to_lon_lat(self.town.landmarks[landmark].footprint))])


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    return Studio(Town(21, blocks=3, landmarks=4), tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="session")
def other_studio(tmp_path_factory):
    return Studio(Town(22, blocks=2, landmarks=1), tmp_path_factory.mktemp("other-town"))


@pytest.fixture(scope="session")
def _indexed_town(studio, django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), runner.in_this_process() as jobs:
        for name, junctions in STREETS.items():
            video, _ = studio.drive(f"{name}.mp4", Trip(junctions), "sunny", with_track=True)
            add_route(name, [video], video.with_suffix(".gpx"))
        for number, name in enumerate(PLACES):
            add_place(GivenPlace(name, studio.boundary(number), [studio.pan(number, 15), studio.pan(number, -15)]))
    assert [job.error for job in jobs if job.error] == []


@pytest.fixture
def catalogue(_indexed_town, db):
    """The database, holding the town's two streets and three of its four landmarks."""


@pytest.fixture(scope="session")
def low_street_query(studio):
    return studio.drive("low-query.mp4", Trip(STREETS["Low Street"], lane_m=4.5, speed_m_s=13, shake_deg=0.8, seed=4))


@pytest.fixture
def curator(db):
    user = User.objects.create_user("ada", is_staff=True)
    user.groups.add(Group.objects.get(name="Curators"))
    client = APIClient(headers={"Authorization": f"Token {api_token('ada', replace=False)}"})
    client.force_login(user)
    return client


@pytest.fixture
def damaged_photo(studio, tmp_path):
    """Its header is whole."""
    whole = studio.photo(1).read_bytes()
    (tmp_path / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    return tmp_path / "cut.jpg"


@pytest.fixture
def other_days_track(tmp_path):
    (tmp_path / "other.gpx").write_text(cameras.gpx(cameras.northward(range(100))))
    return tmp_path / "other.gpx"


@pytest.fixture(scope="session")
def short_drive(studio):
    """With its GPX beside it."""
    return studio.drive("short-drive.mp4", Trip([(1, 2), (1, 3)], fps=2), with_track=True)[0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share something slow to set up run in one process."""
    for item in items:
        shared = next((name for name in ("demo", "catalogue") if name in item.fixturenames), item.path.stem)
        item.add_marker(pytest.mark.xdist_group(shared))
