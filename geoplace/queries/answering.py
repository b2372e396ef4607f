"""The jobs that answer a query."""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F

from geoplace import storage
from geoplace.jobs import runner
from geoplace.jobs.models import Job
from geoplace.media.photos import Photo, open_photo
from geoplace.progress import Progress
from geoplace.queries import previews
from geoplace.queries.models import Query
from geoplace.vision.backbone import describe
from places.models import Place
from places.recognizing import NoPlacesError, recognize
from routes.locating import locate
from routes.models import Route
from routes.stills import locate_still


def answer_photo(
    photo: Photo, *, top: int = 5, near: tuple[float, float] | None = None, method: str = "auto"
) -> dict[str, Any]:
    """The place in a photo or, failing that, its position on a route."""
    has_routes = method == "auto" and Route.objects.filter(searchable=True).exists()
    try:
        answer = recognize(photo, top=top, near=near, method=method)
    except NoPlacesError:
        if has_routes and (spot := locate_still(photo)):
            return {
                "status": "not_found",
                "place": None,
                "confidence": 0.0,
                "places": [],
                "candidates": [],
                "on_route": spot,
            }
        raise
    return answer | {"on_route": locate_still(photo) if has_routes and not answer["places"] else None}


def answer_query(query_id: int, progress: Progress) -> None:
    query = Query.objects.filter(pk=query_id, result__isnull=True).first()
    if query is None:
        return
    progress(f"Reading the {query.kind}", 0)
    with storage.on_disk([(query.upload, query.name)]) as [path]:
        if query.kind == Query.Kind.VIDEO:
            result = locate(path, progress, method=query.method, pictures=True)
        else:
            photo = open_photo(path)
            result = answer_photo(photo, near=query.near and tuple(query.near), method=query.method)
            previews.save_photo(query, photo, result.get("yaw_deg"))
    with transaction.atomic():
        if not Query.objects.filter(pk=query_id).update(result=result):
            return
        if query.kind == Query.Kind.PHOTO:
            shown = [place["place_id"] for place in result["places"]]
            Place.objects.filter(pk__in=shown).update(times_recognised=F("times_recognised") + 1)
        elif result["status"] == "found":
            timeout_s = 120 + 4 * result["duration_s"]
            Query.objects.filter(pk=query_id).update(
                preview_job=runner.submit(previews.make_video, query_id, Job.Queue.PREVIEWS, timeout_s)
            )


def warm_up() -> None:
    """Load the model before the first visitor has to wait for it."""
    for alone in (False, True):
        describe(np.zeros((56, 56, 3), np.uint8), 16, alone=alone)
