from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import F, QuerySet
from django.db.models.functions import Abs, Length
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from geoplace import basemap, geo, health, samples
from geoplace.errors import GeoPlaceError
from geoplace.privacy.models import NoGoArea
from geoplace.web import features
from places.models import Place, View
from routes.models import Frame, Route, Sequence, Skyline

MOST_MATCHES = 15
COMPACT_JSON = {"separators": (",", ":"), "ensure_ascii": False}


@require_safe
def map_page(request: HttpRequest) -> HttpResponse:
    start = basemap.start() | {"most_upload_bytes": settings.MOST_QUERY_BYTES}
    return render(request, "map.html", {"samples": samples.manifest(), "start": start, "keep_days": settings.KEEP_DAYS})


@require_safe
def base_map(request: HttpRequest) -> HttpResponse:
    return HttpResponse(basemap.map_script(), content_type="text/javascript")


@require_safe
@gzip_page
def in_view(request: HttpRequest) -> JsonResponse:
    try:
        box, zoom = geo.parse_box(request.GET.get("bbox", "")), int(request.GET.get("zoom", ""))
    except (GeoPlaceError, ValueError):
        return JsonResponse({"detail": "Give bbox=WEST,SOUTH,EAST,NORTH and a whole zoom."}, status=400)
    layers = set(request.GET.get("layers", "places,routes").split(","))
    return JsonResponse(
        features.in_view(box, min(max(zoom, 0), basemap.MOST_ZOOM), layers), json_dumps_params=COMPACT_JSON
    )


@require_safe
def search(request: HttpRequest) -> JsonResponse:
    words = request.GET.get("name", "").replace("\0", "")
    found = [
        {"kind": kind, "id": pk, "name": name}
        for kind, model in (("place", Place), ("route", Route))
        for pk, name in model.objects.filter(searchable=True, name__icontains=words)
        .order_by(Length("name"), "name")
        .values_list("pk", "name")[:MOST_MATCHES]
    ]
    return JsonResponse(found, safe=False)


@require_safe
def place_view(request: HttpRequest, pk: int) -> HttpResponse:
    return _picture(View.objects.filter(pk=pk, place__searchable=True), "image", "image/jpeg")


@require_safe
def route_frame(request: HttpRequest, sequence: int, along_m: int) -> HttpResponse:
    frames = Frame.objects.filter(~NoGoArea.covering("position"), **_shown(sequence))
    return _picture(frames.order_by(Abs(F("along_m") - min(along_m, 10**9))), "image", "image/jpeg")


@require_safe
def route_skyline(request: HttpRequest, sequence: int) -> HttpResponse:
    return _picture(
        Skyline.objects.filter(~NoGoArea.covering("sequence__route__driven_line"), **_shown(sequence)),
        "picture",
        "image/png",
    )


@require_safe
def sample(request: HttpRequest, name: str) -> FileResponse:
    listed = samples.manifest()
    if not listed or name not in (*listed, samples.STREET_PLAN):
        raise Http404
    return FileResponse(default_storage.open(f"{samples.FOLDER}/{name}"))


@require_safe
@never_cache
def health_page(request: HttpRequest) -> JsonResponse:
    faults = health.faults(with_causes=False)
    return JsonResponse(
        {name: fault or "ok" for name, fault in faults.items()}, status=503 if any(faults.values()) else 200
    )


def _shown(sequence: int) -> dict[str, object]:
    return {"sequence": sequence, "sequence__state": Sequence.State.LIVE, "sequence__route__searchable": True}


def _picture(rows: QuerySet, column: str, content_type: str) -> HttpResponse:
    content = rows.values_list(column, flat=True).first()
    if content is None:
        raise Http404
    return HttpResponse(bytes(content), content_type, headers={"Cache-Control": "private, max-age=600"})
