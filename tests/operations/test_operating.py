"""Backups, and recovery from kills, with real processes."""

import pytest
import requests

from tests.programs import Home, wait_for


@pytest.fixture(scope="module")
def home(tmp_path_factory, studio):
    home = Home(tmp_path_factory.mktemp("operated"))
    home.run("add-place", "Hall", studio.pan(0), "--at", "36,-20")
    return home


def test_a_backup_moves_the_installation_and_overwrites_nothing(home, studio, tmp_path):
    copy, file = Home(tmp_path / "copy"), tmp_path / "backup.zip"
    home.run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    (tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-1000])
    assert "not a whole GeoPlace backup" in copy.run("restore", tmp_path / "cut.zip", status=1).stderr
    copy.run("restore", file)
    assert copy.ask("recognize", studio.photo(0)) == home.ask("recognize", studio.photo(0))
    assert [path.read_bytes() for path in copy.path.glob("files/places/*")] == [studio.pan(0).read_bytes()]
    assert "holds data" in copy.run("restore", file, status=1).stderr


def test_an_accepted_query_survives_the_death_of_everything(home, studio):
    with home.serving() as server:
        token = requests.post(
            f"{server.address}api/queries/", files={"file": ("a.jpg", studio.photo(0).read_bytes())}
        ).json()["token"]
        for process in home.processes():
            if process.is_running():
                process.kill()
    with home.serving() as server:
        result = wait_for(lambda: requests.get(f"{server.address}api/queries/{token}/").json()["result"])
        assert result["place"] == "Hall"
        wait_for(lambda: requests.get(f"{server.address}health/").ok)
        assert "workers   ok" in home.run("doctor").stdout
        # The server's worker may take the command's jobs; the command still waits for them.
        assert "views from" in home.run("add-place", "Library", studio.pan(1), "--at", "36.1,-20").stdout
    assert home.processes() == []
