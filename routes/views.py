from django.db.models import F
from django.db.models.functions import Abs
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from geoplace.core.privacy.models import NoGoArea
from geoplace.core.responses import picture_response
from routes.models import Frame, Skyline


@require_safe
def route_frame(request: HttpRequest, sequence: int, along_m: int) -> HttpResponse:
    frames = Frame.objects.filter(~NoGoArea.covering("position"), **_shown(sequence))
    return picture_response(frames.order_by(Abs(F("along_m") - min(along_m, 10**9))), "image", "image/jpeg")


@require_safe
def route_skyline(request: HttpRequest, sequence: int) -> HttpResponse:
    return picture_response(
        Skyline.objects.filter(~NoGoArea.covering("sequence__route__driven_line"), **_shown(sequence)),
        "picture",
        "image/png",
    )


def _shown(sequence: int) -> dict[str, object]:
    return {"sequence": sequence, "sequence__draft": None, "sequence__route__searchable": True}
