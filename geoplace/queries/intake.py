"""Accept a visitor's upload and queue it."""

from pathlib import Path

from geoplace.core import storage
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.vicinity import Vicinity
from geoplace.media import files
from geoplace.queries.models import Query

TIMEOUT_S = 120
TIMEOUT_S_PER_MB = 10


def submit(path: Path, method: str = "auto", near: Vicinity | None = None) -> Query:
    files.require_file(path)
    kind = files.kind_of(path)
    if kind not in Query.Kind.values:
        raise GeoPlaceError(
            f"{path.name} is not a photo (JPEG, PNG, WebP, HEIC) or a video (MP4, MOV, MKV, WebM, AVI, TS).", "file"
        )
    if method not in ("auto", "thi" if kind == Query.Kind.VIDEO else "boosted"):
        raise GeoPlaceError(f"The method {method} is not for a {kind}.", "method")
    query = Query(kind=kind, name=path.name, method=method, near=near)
    with storage.storing([(query.upload, path)]):
        query.save()
        timeout_s = TIMEOUT_S + TIMEOUT_S_PER_MB * path.stat().st_size / 2**20
        query.job = runner.submit("answer_query", query.pk, Job.Queue.QUERIES, timeout_s)
        query.save()
    return query
