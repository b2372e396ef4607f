from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models.functions import Length
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from geoplace.core import basemap, sample_town
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.operations import health
from geoplace.web import features
from places.models import Place
from routes.models import Route

MOST_MATCHES = 15
COMPACT_JSON = {"separators": (",", ":"), "ensure_ascii": False}


@require_safe
def map_page(request: HttpRequest) -> HttpResponse:
    start = basemap.start() | {"most_upload_bytes": settings.MOST_QUERY_BYTES}
    return render(
        request, "map.html", {"samples": sample_town.manifest(), "start": start, "keep_days": settings.KEEP_DAYS}
    )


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
def sample(request: HttpRequest, name: str) -> FileResponse:
    listed = sample_town.manifest()
    if not listed or name not in (*listed, sample_town.STREET_PLAN):
        raise Http404
    return FileResponse(default_storage.open(f"{sample_town.FOLDER}/{name}"))


@require_safe
@never_cache
def health_page(request: HttpRequest) -> JsonResponse:
    faults = health.faults(with_causes=False)
    return JsonResponse(
        {name: fault or "ok" for name, fault in faults.items()}, status=503 if any(faults.values()) else 200
    )
