import os
import re
from contextlib import suppress
from urllib.parse import quote

import psutil
import pytest
import requests

from tests.integration import servers
from tests.programs import Home, wait_for

pytestmark = pytest.mark.integration
PASSWORD = "p@ss/w:rd#?%"


def answered(session, address, video, **options):
    """Returns the query's address, and the query once its playable copy is there."""
    accepted = session.post(f"{address}api/queries/", files={"file": ("a.mp4", video.read_bytes())}, **options)
    assert accepted.status_code == 202, accepted.text
    url = f"{address}api/queries/{accepted.json()['token']}/"
    wait_for(lambda: session.get(url).json()["preview"])
    return url, session.get(url).json()


def assert_ranges(session, url):
    whole, part = session.get(f"{url}preview/").content, session.get(f"{url}preview/", headers={"Range": "bytes=4-999"})
    assert (part.status_code, part.content, whole[4:8]) == (206, whole[4:1000], b"ftyp")


def test_behind_an_https_proxy(short_drive, tmp_path):
    with (
        Home(tmp_path / "home").serving(GEOPLACE_HTTPS="1") as server,
        servers.https_proxy(server.address, tmp_path) as (site, certificate),
        requests.Session() as browser,
    ):
        browser.trust_env, browser.verify = False, certificate

        def is_up():
            with suppress(requests.ConnectionError):
                return browser.get(f"{site}health/").ok

        def send(path, fields, origin=site, **options):
            token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(site + path).text)[1]
            headers = {"Origin": origin.rstrip("/")}
            return browser.post(site + path, fields | {"csrfmiddlewaretoken": token}, headers=headers, **options)

        wait_for(is_up)
        assert requests.get(server.address, allow_redirects=False).headers["Location"].startswith("https://")
        account = {"username": "curator", "password": server.password}
        assert send("login/", account, origin="https://other.localhost").status_code == 403
        assert send("login/", account).url == site
        assert {cookie.name: cookie.secure for cookie in browser.cookies} == {"csrftoken": True, "sessionid": True}
        files = {
            "footage": ("a.mp4", short_drive.read_bytes()),
            "track": ("a.gpx", short_drive.with_suffix(".gpx").read_bytes()),
        }
        assert (
            "added successfully"
            in send("admin/routes/route/add/", {"name": "Short", "forward_deg": 0}, files=files).text
        )
        wait_for(lambda: browser.get(f"{site}api/routes/1/").json()["properties"]["status"] == "ready")
        assert "CSRF" in browser.delete(f"{site}api/routes/1/").json()["detail"]
        headers = {"X-CSRFToken": browser.cookies["csrftoken"], "Origin": site.rstrip("/")}
        url, query = answered(browser, site, short_drive, headers=headers)
        assert (query["result"]["status"], query["link"][: len(site)]) == ("found", site)
        assert_ranges(browser, url)


def test_on_s3(short_drive, tmp_path):
    home, copy = Home(tmp_path / "home"), Home(tmp_path / "copy")
    with servers.s3() as (settings, bucket), home.serving(**settings) as server:

        def stored(folder):
            return list(bucket.objects.filter(Prefix=folder))

        home.run("add-route", short_drive, **settings)
        url, _ = answered(requests, server.address, short_drive)
        assert_ranges(requests, url)

        [preview] = [each for each in stored("queries/") if each.size != short_drive.stat().st_size]
        preview.put(Body=(large := os.urandom(2**26)))
        before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        assert requests.get(f"{url}preview/", headers={"Range": "bytes=-10"}).content == large[-10:]
        assert psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before < len(large) / 2

        requests.delete(url).raise_for_status()
        assert (stored("queries/"), len(stored("routes/")), list(home.path.glob("files/**/*"))) == ([], 2, [])
        home.run("backup", tmp_path / "whole.zip", **settings)
        stored("routes/")[0].delete()
        assert "is missing from storage" in home.run("backup", tmp_path / "part.zip", status=1, **settings).stderr
    copy.run("restore", tmp_path / "whole.zip")
    assert copy.ask("locate", short_drive)[0]["status"] == "found"
    assert short_drive.read_bytes() in [path.read_bytes() for path in copy.path.glob("files/routes/*")]


@pytest.mark.parametrize("packages", [servers.programs.SERVERS, ("postgresql 17.*", "postgis 3.*", "pgvector >=0.8")])
def test_an_external_postgresql_with_an_ordinary_role(short_drive, tmp_path, packages):
    home, copy = Home(tmp_path / "home"), Home(tmp_path / "copy")
    with servers.postgres(packages) as (port, sql):
        sql(f"CREATE ROLE maps LOGIN PASSWORD '{PASSWORD}'")
        # The first is how compose.yaml gives the password.
        first = {"DATABASE_URL": f"postgis://maps@127.0.0.1:{port}/first", "PGPASSWORD": PASSWORD}
        second = {"DATABASE_URL": f"postgis://maps:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/second"}
        for name, settings in (("first", first), ("second", second)):
            sql(f"CREATE DATABASE {name}")
            _, *statements = home.run("list", status=1, **settings).stderr.splitlines()
            assert "  CREATE EXTENSION IF NOT EXISTS postgis;" in statements
            sql("".join(statements), name)
        home.run("add-route", short_drive, **first)
        home.run("backup", tmp_path / "backup.zip", **first)
        copy.run("restore", tmp_path / "backup.zip", **second)
        assert copy.ask("locate", short_drive, **second)[0]["status"] == "found"
    assert not (home.path / "postgres").exists()
