"""Ask as a user does, and read the documented JSON."""

from django.core.files.uploadedfile import SimpleUploadedFile

from geoplace.core.jobs import runner
from geoplace.queries.answering import photo_result, video_result
from geoplace.queries.results import as_json


def locate(path, **options):
    return as_json(video_result(path, **options))


def recognize(path, **options):
    return as_json(photo_result(path, **options))


def upload(path):
    return SimpleUploadedFile(path.name, path.read_bytes())


def ask(client, path, **options):
    with runner.in_this_process():
        accepted = client.post("/api/queries/", {"file": upload(path), **options})
    assert accepted.status_code == 202
    return reread(client, accepted.json())


def reread(client, query):
    return client.get(f"/api/queries/{query['token']}/").json()


def exports(client, query):
    kinds = ("gpx", "geojson", "csv", "html")
    return {kind: client.get(f"/api/queries/{query['token']}/export/{kind}/").text for kind in kinds}


def evidence(client, query, kind, number):
    return client.get(f"/api/queries/{query['token']}/evidence/{kind}/{number}/")
