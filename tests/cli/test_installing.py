"""What a new user gets: the wheel, with the newest dependencies that it allows, far from this checkout."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests

from geoplace.town.footage import Trip
from tests.conftest import STREETS
from tests.programs import Home

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    subprocess.run(["venv/bin/pip", "install", "--quiet", "--no-compile", *tmp_path.glob("*.whl")], check=True)
    return Home(tmp_path / "home", (tmp_path / "venv/bin/geoplace",))


def test_a_route_and_a_place_are_added_found_and_served(installed, studio, low_street_query):
    video, _ = studio.drive("Low Street.mp4", Trip(STREETS["Low Street"]), "sunny", with_track=True)
    installed.run("add-route", video)
    installed.run("add-place", "Hall", studio.pan(0), "--at", "36,-20")
    assert installed.ask("locate", low_street_query[0])[0]["segments"][0]["route"] == "Low Street"
    assert installed.ask("recognize", studio.photo(0))[0]["place"] == "Hall"
    with installed.serving() as server:
        for page in ("", "admin/"):
            files = re.findall(r'"(/static/[^"]+)"', requests.get(server.address + page).text)
            assert {requests.get(urljoin(server.address, file)).status_code for file in files} == {200}
