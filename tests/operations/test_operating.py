"""Backups, and recovery from kills, with real processes."""

import os
import shutil
import socket
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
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


def test_a_backup_names_what_storage_has_lost(home, tmp_path):
    original = min(home.path.glob("files/places/*"), key=os.path.getmtime)
    content = original.read_bytes()
    try:
        original.write_bytes(content[:-1])
        assert "pan-0-0.mp4 of “Hall” is damaged" in home.run("backup", tmp_path / "a.zip", status=1).stderr
        original.unlink()
        assert "pan-0-0.mp4 of “Hall” is missing" in home.run("backup", tmp_path / "b.zip", status=1).stderr
    finally:
        original.write_bytes(content)


def test_restore_checks_sums_before_it_changes_anything(home, tmp_path):
    home.run("backup", tmp_path / "good.zip")
    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        last = max(name for name in good.namelist() if name.startswith("files/"))
        for name in good.namelist():
            bad.writestr(name, b"changed" if name == last else good.read(name))
    copy = Home(tmp_path / "copy")
    assert f"{last} differs from its sum" in copy.run("restore", tmp_path / "bad.zip", status=1).stderr
    assert not list(copy.path.glob("files/**/*"))


def test_a_site_outlives_a_copy_of_its_home_a_cleaned_tmp_and_a_killed_upload(home, tmp_path):
    def servers():
        return {(home.path / name).read_text().split()[0] for name in ("postgres/postmaster.pid", "redis.pid")}

    def leftovers():
        return [path for path in home.path.glob("scratch/*/*") if path.is_file()]

    with home.serving() as server:
        before, copy = servers(), Home(tmp_path / "copy")
        subprocess.run(["cp", "-a", home.path, copy.path])
        assert copy.ask("list")[0]["name"] == "Hall"
        assert (servers(), requests.get(f"{server.address}api/places/").ok) == (before, True)

        with socket.create_connection(("127.0.0.1", urlsplit(server.address).port)) as sending:
            head = "POST /api/queries/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000\r\n"
            head += "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
            head += '--b\r\nContent-Disposition: form-data; name="file"; filename="a.mp4"\r\n\r\n'
            sending.sendall(head.encode() + bytes(2**22))
            wait_for(leftovers)
            for process in home.processes():
                # Killing one process can end the next before its turn.
                with suppress(psutil.NoSuchProcess):
                    if "web" in process.cmdline():
                        process.kill()
        wait_for(lambda: not leftovers())

        socket_folder = Path((home.path / "postgres/postmaster.pid").read_text().splitlines()[4]).parent
        shutil.rmtree(socket_folder)
        wait_for(lambda: (socket_folder / "redis.sock").exists() and requests.get(f"{server.address}health/").ok)
    assert home.processes() == copy.processes() == []
