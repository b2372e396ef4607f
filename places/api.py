from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import OuterRef, Subquery
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace.core import storage
from geoplace.core.api import EntrySerializer, EntryViewSet
from geoplace.core.api_input import MediaField, PositionField, StrictSerializer
from geoplace.core.entries import NAME_LENGTH, to_geos
from geoplace.foundation.errors import about
from geoplace.media import boundaries
from places import editing
from places.models import Place, View


class PlaceSerializer(EntrySerializer):
    picture = serializers.SerializerMethodField()

    class Meta:
        model = Place
        geo_field = "boundary"
        fields = (*EntrySerializer.FIELDS, "times_recognised")

    def get_picture(self, place: Any) -> str | None:
        return reverse("place-view", args=[place.picture_id]) if place.picture_id else None


@extend_schema_field({"type": "object"})
class BoundaryField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        with about("boundary"):
            if isinstance(data, UploadedFile):
                with storage.received([data]) as [path]:
                    return boundaries.read_boundary(path)
            return boundaries.parse_geojson(serializers.JSONField(binary=isinstance(data, str)).to_internal_value(data))


@extend_schema_field({"type": "string", "format": "binary"})
class BoundaryFileField(BoundaryField):
    pass


class PlaceChanges(StrictSerializer):
    name = serializers.CharField(max_length=NAME_LENGTH, required=False)
    description = serializers.CharField(required=False, allow_blank=True)
    at = PositionField(required=False, help_text="LAT,LON, in place of a boundary.")
    boundary = BoundaryField(required=False, help_text="A GeoJSON polygon or multipolygon.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "at" in attrs:
            if "boundary" in attrs:
                raise serializers.ValidationError({"at": ["Give either at or boundary, not both."]})
            attrs["boundary"] = boundaries.around(*attrs.pop("at"))
        return attrs


class NewPlace(PlaceChanges):
    name = serializers.CharField(max_length=NAME_LENGTH)
    boundary = BoundaryFileField(required=False, help_text="GeoJSON, KML or a zipped Shapefile.")
    media = MediaField(editing.KINDS, help_text="Videos, photos or ZIPs.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "boundary" not in (attrs := super().validate(attrs)):
            raise serializers.ValidationError({"at": ["Give either at or boundary."]})
        return attrs


class PlaceViewSet(EntryViewSet):
    queryset = Place.objects.annotate(
        picture_id=Subquery(View.objects.filter(place=OuterRef("pk")).order_by("pk").values("pk")[:1]),
        twins=Place.twin_names(),
    )
    serializer_class = PlaceSerializer
    shape = "boundary"
    editing = editing

    @extend_schema(request={"multipart/form-data": NewPlace})
    def create(self, request: Request) -> Response:
        """Add a place. It is searchable once its status is ready."""
        given = NewPlace.read(request)
        with storage.received(given.pop("media")) as media:
            return self.answer(editing.add_place(editing.GivenPlace(media=media, **given)), 202)

    @extend_schema(request={"application/json": PlaceChanges})
    def partial_update(self, request: Request, pk: str) -> Response:
        """It also takes the Feature that GET gives. Nothing is trained again."""
        given = self.changes(PlaceChanges, place := self.get_object())
        if "boundary" in given:
            given["boundary"] = to_geos(given["boundary"])
        return self.answer(editing.change(place, given), 200)
