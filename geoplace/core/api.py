"""What the API's parts share."""

from collections.abc import Mapping
from typing import Any

from django.contrib.gis.geos import Polygon
from django.db.models import Q, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import exceptions, mixins, permissions, serializers, views, viewsets
from rest_framework.response import Response
from rest_framework_gis.pagination import GeoJsonPagination
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from geoplace.core.entries import STATES
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError


def exception_handler(error: Exception, context: Mapping[str, Any]) -> Response | None:
    return views.exception_handler(
        exceptions.ParseError(str(error)) if isinstance(error, GeoPlaceError) else error, dict(context)
    )


class Pages(GeoJsonPagination):
    page_size = 100
    max_page_size = 500


class EntrySerializer(GeoFeatureModelSerializer):
    status = serializers.ChoiceField(
        STATES, source="status.state", read_only=True, help_text="Hidden means no footage, or in a no-go area."
    )
    error = serializers.CharField(source="status.error", read_only=True, allow_null=True)

    FIELDS = ("id", "name", "description", "generated", "searchable", "status", "error", "notes", "picture")

    def to_representation(self, instance: Any) -> Any:
        feature = super().to_representation(instance)
        if not self.context["view"].is_curator:
            # Both name the curators' own files.
            feature["properties"].update(error=None, notes="")
        return feature


FILTERS = [
    OpenApiParameter(
        "bbox", str, description="West,south,east,north in degrees. West above east crosses the antimeridian."
    ),
    OpenApiParameter("search", str, description="Part of the name."),
]


@extend_schema_view(list=extend_schema(parameters=FILTERS))
class EntryViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Any]):
    """Anyone reads what is searchable. Curators also see the rest, and write."""

    permission_classes = (permissions.DjangoModelPermissionsOrAnonReadOnly,)
    pagination_class = Pages
    http_method_names = ("get", "post", "patch", "delete", "head", "options")
    lookup_value_regex = "[0-9]{1,18}"
    shape: str

    @property
    def is_curator(self) -> bool:
        options = self.serializer_class.Meta.model._meta  # type: ignore[union-attr]
        return self.request.user.has_perm(f"{options.app_label}.view_{options.model_name}")

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().with_status()  # type: ignore[attr-defined]

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        entries = queryset if self.is_curator else queryset.filter(searchable=True)
        if words := self.request.query_params.get("search", "").replace("\0", ""):
            entries = entries.filter(name__icontains=words)
        if bbox := self.request.query_params.get("bbox"):
            west, south, east, north = geo.parse_box(bbox)
            spans = [(west, east)] if west <= east else [(west, 180), (-180, east)]
            boxes = (Polygon.from_bbox((left, south, right, north)) for left, right in spans)
            entries = entries.filter(Q(*((f"{self.shape}__intersects", box) for box in boxes), _connector=Q.OR))
        return entries.order_by("pk")

    @staticmethod
    def valid(form: serializers.BaseSerializer[Any]) -> dict[str, Any]:
        form.is_valid(raise_exception=True)
        return dict(form.validated_data)

    def accepted(self, entry: Any) -> Response:
        return Response(self.get_serializer(self.get_queryset().get(pk=entry.pk)).data, status=202)
