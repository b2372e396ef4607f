import json

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from geoplace.queries import samples
from geoplace.web.basemap import map_script
from places.models import Place
from routes.models import Route


@require_safe
def map_page(request: HttpRequest) -> HttpResponse:
    return render(request, "map.html", {"samples": samples.manifest()})


@require_safe
def base_map(request: HttpRequest) -> HttpResponse:
    return HttpResponse(map_script(), content_type="text/javascript")


@require_safe
def features(request: HttpRequest) -> JsonResponse:
    found = [
        {"type": "Feature", "geometry": json.loads(shape.geojson), "properties": {"kind": kind, "id": pk, "name": name}}
        for kind, model, column in (("place", Place, "boundary"), ("route", Route, "line"))
        for pk, name, shape in model.objects.filter(searchable=True).values_list("pk", "name", column)
    ]
    return JsonResponse({"type": "FeatureCollection", "features": found})


@require_safe
def sample(request: HttpRequest, name: str) -> FileResponse:
    listed = samples.manifest()
    if not listed or name not in (*listed, samples.STREET_PLAN):
        raise Http404
    return FileResponse(default_storage.open(f"{samples.FOLDER}/{name}"))
