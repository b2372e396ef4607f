import resource
import struct
import subprocess
import zlib

import django_rq
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from geoplace.core import basemap, storage
from geoplace.queries.models import Query
from tests.programs import COMMAND, Home


@pytest.fixture(autouse=True)
def _fresh_counters():
    django_rq.get_connection("queries").flushdb()
    yield
    django_rq.get_connection("queries").flushdb()


def post(client, name="a.jpg", size=10):
    return client.post("/api/queries/", {"file": SimpleUploadedFile(name, bytes(size))})


def test_an_upload_past_the_limit_is_refused(client, db, settings):
    settings.MOST_QUERY_BYTES = 2**21
    assert post(client, size=2**21).status_code == 202
    assert "over the limit of 2 MB" in post(client, size=2**22).json()["detail"]
    assert client.post("/admin/login/", {"file": SimpleUploadedFile("a", bytes(2**21))}).status_code == 413


@pytest.mark.parametrize("setting", ["QUEUE_LENGTH", "QUERIES_PER_HOUR", "REQUESTS_PER_MINUTE"])
def test_too_many_are_refused(client, db, settings, setting):
    setattr(settings, setting, 2)
    responses = [post(client) for _ in range(3)]
    assert [response.status_code for response in responses] == [202, 202, 429]
    assert int(responses[-1]["Retry-After"]) > 0


def test_a_client_cannot_name_its_own_address(client, db, settings):
    settings.REQUESTS_PER_MINUTE, settings.PROXIES = 1, 1

    def status(forwarded):
        return client.get("/map/base.js", headers={"X-Forwarded-For": forwarded}).status_code

    assert [status("127.0.0.9, 127.0.0.2"), status("127.0.0.8, 127.0.0.2"), status("127.0.0.3")] == [200, 429, 200]


def test_guessing_passwords_is_throttled(client, db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    statuses = [
        client.post("/admin/login/", {"username": "curator", "password": str(n)}).status_code for n in range(11)
    ]
    assert statuses == [200] * 10 + [429]


def test_pages_allow_only_their_own_scripts(client, db):
    assert client.get("/")["Content-Security-Policy"].startswith(
        "default-src 'self'; img-src 'self' data: https://tile."
    )


@pytest.mark.parametrize("name", ["../../up.jpg", "-i concat:a|b.mp4", "x" * 250 + ".jpg"])
def test_a_name_is_never_a_path(client, db, name):
    query = Query.objects.get(token=post(client, name).json()["token"])
    assert query.upload.name.removeprefix("queries/").isalnum()
    with storage.on_disk([(query.upload, name)]) as [path]:
        assert path.parent.parent.name.startswith("geoplace-")


def test_health_names_what_is_wrong(client, db):
    response = client.get("/health/")
    assert response.status_code == 503
    assert (response.json()["database"], response.json()["workers"][:15]) == ("ok", "none is running")


def test_bombs_are_refused_under_a_cap_on_memory_and_processor_time(tmp_path):
    def chunk(kind, content):
        return struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">2I5B", 90_000, 90_000, 8, 2, 0, 0, 0))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    bombs = {
        "a.png": (b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""), "megapixels"),
        "a.gpx": (f'<!DOCTYPE gpx [<!ENTITY e0 "x">{entities}]><gpx>&e10;</gpx>'.encode(), "entities"),
        "a.kml": (f'<!DOCTYPE kml [<!ENTITY e0 "x">{entities}]><kml>&e10;</kml>'.encode(), "EntitiesForbidden"),
        "many.gpx": (b"<gpx><trk><trkseg>" + b'<trkpt lat="1" lon="1"/>' * 600_000, "500,000"),
        "a.csv": (b"lat,lon\n" + b"1,1\n" * 2_000_000, "500,000"),
        "a.geojson": (b"[" * 1_000_000, "not valid JSON"),
    }
    for name, (content, _) in bombs.items():
        (tmp_path / name).write_bytes(content)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    environment = Home(tmp_path).environment(OPENBLAS_NUM_THREADS="1")
    done = subprocess.run(
        [*COMMAND, "inspect", *bombs], cwd=tmp_path, env=environment, preexec_fn=cap, capture_output=True, text=True
    )
    for line, (_, cause) in zip(done.stderr.splitlines(), bombs.values(), strict=True):
        assert cause in line


def test_the_production_set_up_passes_the_deployment_check(tmp_path):
    done = Home(tmp_path).run(
        "manage", "check", "--deploy", "--fail-level", "WARNING", GEOPLACE_HOSTS="map.example.org", GEOPLACE_HTTPS="1"
    )
    assert "no issues (0 silenced)" in done.stdout


def test_a_large_upload_with_no_valid_sign_in_is_told_so(client, db):
    def send(address, **headers):
        return client.post(address, {"media": SimpleUploadedFile("a.mp4", bytes(2**21))}, headers=headers)

    assert send("/api/places/", Authorization="Token wrong").json() == {"detail": "The token is not valid."}
    assert send("/api/places/").status_code == 401
    assert send("/admin/routes/route/add/").url == "/login/?next=/admin/routes/route/add/"


def test_tiles_need_no_attribution(settings):
    settings.TILE_ATTRIBUTION = ""
    assert "tile.openstreetmap.org" in basemap.base_map().get_root().render()
