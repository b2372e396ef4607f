"""What the API's parts share."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from django.contrib.gis.geos import Polygon
from django.db.models import Q, QuerySet
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import exceptions, mixins, permissions, serializers, views, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.pagination import GeoJsonPagination
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from geoplace.core import edits, storage
from geoplace.core.api_input import MediaField, StrictSerializer
from geoplace.core.edits import Edit
from geoplace.core.entries import RECORDING_STATES, STATES, Entry
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError


def exception_handler(error: Exception, context: Mapping[str, Any]) -> Response | None:
    if isinstance(error, GeoPlaceError):
        return Response({"detail": str(error)} | ({error.field: [str(error)]} if error.field else {}), status=400)
    return views.exception_handler(error, dict(context))


class Pages(GeoJsonPagination):
    page_size = 100
    max_page_size = 500


class EntrySerializer(GeoFeatureModelSerializer):
    status = serializers.ChoiceField(
        STATES, source="status.state", read_only=True, help_text="Hidden means no footage, or in a no-go area."
    )
    error = serializers.CharField(source="status.error", read_only=True, allow_null=True)

    notes = serializers.SerializerMethodField()

    FIELDS = ("id", "name", "description", "generated", "searchable", "status", "error", "notes", "picture")

    def to_representation(self, instance: Any) -> Any:
        feature = super().to_representation(instance)
        if not self.context["view"].is_curator:
            feature["properties"]["error"] = None  # like the notes, it names the curators' own files
        return feature

    def get_notes(self, entry: Entry) -> str:
        return "\n".join([*entry.remarks(), *self.context.get("notes", [])]) if self.context["view"].is_curator else ""


class RecordingSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    sha256 = serializers.CharField()
    state = serializers.ChoiceField(RECORDING_STATES, help_text="Leaving means that a change under way removes it.")
    error = serializers.CharField(allow_blank=True)


class NewRecordings(StrictSerializer):
    media = MediaField(("video", "photo", "track"), help_text="Videos, photos or ZIPs.")


class Replacement(StrictSerializer):
    media = serializers.FileField()


FILTERS = [
    OpenApiParameter(
        "bbox", str, description="West,south,east,north in degrees. West above east crosses the antimeridian."
    ),
    OpenApiParameter("search", str, description="Part of the name."),
]


class EntrySchema(AutoSchema):
    def get_response_serializers(self) -> Any:
        view: Any = self.view
        if view.action in ("create", "add_recordings", "replace_recording", "remove_recording"):
            return {202: view.serializer_class}
        return super().get_response_serializers()


RECORDING = OpenApiParameter("recording", int, "path")


@extend_schema_view(list=extend_schema(parameters=FILTERS))
class EntryViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Any]):
    """Anyone reads what is searchable. Curators also see the rest, and write."""

    permission_classes = (permissions.DjangoModelPermissionsOrAnonReadOnly,)
    pagination_class = Pages
    schema = EntrySchema()
    http_method_names = ("get", "post", "put", "patch", "delete", "head", "options")
    lookup_value_regex = "[0-9]{1,18}"
    shape: str
    editing: ModuleType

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

    def perform_destroy(self, instance: Any) -> None:
        edits.remove(instance)

    @extend_schema(responses=RecordingSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def recordings(self, request: Request, pk: str) -> Response:
        """Its original files. For curators only."""
        if not self.is_curator:
            self.permission_denied(request)
        return Response(RecordingSerializer(self.get_object().recordings.all(), many=True).data)

    @extend_schema(request={"multipart/form-data": NewRecordings})
    @recordings.mapping.post
    def add_recordings(self, request: Request, pk: str) -> Response:
        """Add files. They are searchable once its status is ready."""
        entry = self.get_object()
        with storage.received(NewRecordings.read(request)["media"]) as media:
            return self.answer(self.editing.change(entry, {}, media=media), 202)

    @extend_schema(request={"multipart/form-data": Replacement}, parameters=[RECORDING])
    @action(detail=True, methods=["put"], url_path="recordings/(?P<recording>[0-9]+)")
    def replace_recording(self, request: Request, pk: str, recording: str) -> Response:
        """The old file stays in use until the new one is indexed."""
        old = get_object_or_404(self.get_object().recordings.all(), pk=recording)
        with storage.received([Replacement.read(request)["media"]]) as [path]:
            return self.answer(self.editing.change(old.entry, {}, replaced={old.pk: path}), 202)

    @extend_schema(parameters=[RECORDING])
    @replace_recording.mapping.delete
    def remove_recording(self, request: Request, pk: str, recording: str) -> Response:
        """A place loses it at once, and a route when it has been built without it."""
        old = get_object_or_404(self.get_object().recordings.all(), pk=recording)
        return self.answer(self.editing.change(old.entry, {}, removed=[old.pk]), 202)

    def changes(self, form: type[StrictSerializer], entry: Any) -> dict[str, Any]:
        """A PATCH holds plain fields, or a Feature as GET gives it, whose read-only properties are passed over."""
        body = self.request.data
        if isinstance(body, dict) and body.get("type") == "Feature" and isinstance(body.get("properties", {}), dict):
            current, writable = self.get_serializer(entry).data, form().fields
            if body.get("id", entry.pk) != entry.pk:
                raise exceptions.ValidationError({"id": ["This is another entry's Feature."]})
            geometry, properties = body.get("geometry", current["geometry"]), body.get("properties", {})
            body = {name: value for name, value in body.items() if name not in (*current, "bbox")}
            body |= {
                name: value
                for name, value in properties.items()
                if name in writable or name not in current["properties"]
            }
            if geometry != current["geometry"]:
                body[self.shape] = geometry
        if not (given := form.read(self.request, body)):
            raise exceptions.ParseError("There is nothing to change in this request.")
        return given

    def answer(self, edit: Edit, status: int) -> Response:
        entry = get_object_or_404(self.get_queryset(), pk=edit.entry.pk)
        context = {**self.get_serializer_context(), "notes": edit.notes}
        return Response(self.get_serializer(entry, context=context).data, status)
