"""Ask places and routes: for the command line, and as the job that answers a query."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from django.db import transaction
from django.db.models import F

from geoplace.core import storage
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import CatalogueChangedError
from geoplace.foundation.progress import Progress, silent
from geoplace.foundation.vicinity import Vicinity
from geoplace.media.photos import Photo, open_photo
from geoplace.queries import evidence, previews
from geoplace.queries.answer import Answer, PhotoAnswer
from geoplace.queries.disclosure import disclose
from geoplace.queries.models import Query
from geoplace.queries.results import PhotoResult, VideoResult
from geoplace.vision.backbone import describe
from places.answer import PlaceAnswer
from places.models import Place
from places.search.recognizing import has_places, recognize
from routes.indexing.publishing import renew_if_discarded
from routes.search.locating import has_routes, locate
from routes.search.stills import locate_still

MOST_TRIES = 3
Value = TypeVar("Value")


def video_result(
    path: Path, progress: Progress = silent, *, method: str = "auto", near: Vicinity | None = None
) -> VideoResult:
    renew_if_discarded(progress)
    return disclose(_steadily(lambda: locate(path, progress, method=method, near=near)))


def photo_result(path: Path, *, top: int = 5, near: Vicinity | None = None, method: str = "auto") -> PhotoResult:
    renew_if_discarded(silent)
    return disclose(_answer_photo(open_photo(path), top, near, method))


def answer_query(query_id: int, progress: Progress) -> None:
    query = Query.objects.filter(pk=query_id, answer__isnull=True).first()
    if query is None:
        return
    progress(f"Reading the {query.kind}", 0)
    renew_if_discarded(progress)
    near = query.near and Vicinity(*query.near)

    def ask(path: Path) -> Answer:
        if query.kind == Query.Kind.VIDEO:
            return locate(path, progress, method=query.method, near=near, pictures=True)
        photo = open_photo(path)
        answer = _answer_photo(photo, 5, near, query.method)
        previews.save_photo(query, photo, answer.places.yaw_deg)
        return answer

    with storage.on_disk([(query.upload, query.name)]) as [path]:
        _steadily(lambda: _store(query_id, ask(path)))


def warm_up() -> None:
    """Load the model before the first visitor has to wait for it."""
    for alone in (False, True):
        describe(np.zeros((56, 56, 3), np.uint8), 16, alone=alone)


def _answer_photo(photo: Photo, top: int, near: Vicinity | None, method: str) -> PhotoAnswer:
    """The place in a photo or, failing that, its position on a route."""
    tries_routes = method == "auto" and has_routes()
    only_routes = tries_routes and not has_places()
    near = near or (Vicinity(*photo.position) if photo.position else None)
    places = PlaceAnswer() if only_routes else recognize(photo, top=top, near=near, method=method)
    spot, leads = locate_still(photo, near) if tries_routes and not places.sightings else (None, [])
    return PhotoAnswer(replace(places, leads=[]) if spot else places, spot, top, leads)


@transaction.atomic
def _store(query_id: int, answer: Answer) -> None:
    query = Query.objects.filter(pk=query_id)
    if not query.update(answer=msgspec.to_builtins(answer)):
        return
    evidence.keep(query_id, answer)
    if isinstance(answer, PhotoAnswer):
        named = Place.objects.filter(pk__in=[each.place_id for each in answer.places.sightings], searchable=True)
        named.update(times_recognised=F("times_recognised") + 1)
    elif answer.samples:
        query.update(
            preview_job=runner.submit("make_preview", query_id, Job.Queue.PREVIEWS, 120 + 4 * answer.duration_s)
        )


def _steadily(ask: Callable[[], Value]) -> Value:
    for _ in range(MOST_TRIES - 1):
        with suppress(CatalogueChangedError):
            return ask()
    return ask()
