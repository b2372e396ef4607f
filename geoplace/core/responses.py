"""Serve what is stored: pictures from the database, and files."""

import re
from contextlib import closing

from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404, HttpResponse
from django.http.response import HttpResponseBase

from geoplace.core import storage

LARGEST_PART_BYTES = 4 * 2**20  # a browser asks again for the rest


def picture_response(rows: QuerySet, column: str, content_type: str) -> HttpResponse:
    """The first row's."""
    content = rows.values_list(column, flat=True).first()
    if content is None:
        raise Http404
    return HttpResponse(bytes(content), content_type, headers={"Cache-Control": "private, max-age=600"})


def ranged_response(header: str, file: FieldFile, content_type: str) -> HttpResponseBase:
    """Without range requests, a browser cannot seek in a video."""
    headers, size = {"Accept-Ranges": "bytes"}, file.size
    asked = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header)
    if not asked or not any(asked.groups()):
        stream = storage.open_stream(str(file.name))
        return FileResponse(stream, content_type=content_type, headers=headers | {"Content-Length": str(size)})
    start = int(asked[1]) if asked[1] else max(0, size - int(asked[2]))
    stop = min(size, start + LARGEST_PART_BYTES, int(asked[2]) + 1 if all(asked.groups()) else size)
    if start >= stop:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    with closing(storage.open_stream(str(file.name), start, stop)) as stream:
        content = stream.read(stop - start)
    return HttpResponse(
        content, content_type, status=206, headers=headers | {"Content-Range": f"bytes {start}-{stop - 1}/{size}"}
    )
