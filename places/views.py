from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from geoplace.core.responses import picture_response
from places.models import View


@require_safe
def place_view(request: HttpRequest, pk: int) -> HttpResponse:
    return picture_response(View.objects.filter(pk=pk, place__searchable=True), "image", "image/jpeg")
