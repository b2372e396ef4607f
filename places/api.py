from typing import Any

from django.db.models import OuterRef, Subquery
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace.core import storage
from geoplace.core.api import EntrySerializer, EntryViewSet
from geoplace.core.entries import NAME_LENGTH, to_geos
from geoplace.foundation import geo
from geoplace.media import boundaries
from places import editing
from places.models import Place, View


class BoundaryField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        return to_geos(boundaries.parse_geojson(super().to_internal_value(data)))


class PlaceSerializer(EntrySerializer):
    picture = serializers.SerializerMethodField()

    class Meta:
        model = Place
        geo_field = "boundary"
        fields = (*EntrySerializer.FIELDS, "times_recognised")

    def get_picture(self, place: Any) -> str | None:
        return reverse("place-view", args=[place.picture_id]) if place.picture_id else None


class PlaceChanges(serializers.ModelSerializer[Place]):
    boundary = BoundaryField(help_text="A GeoJSON polygon or multipolygon.")

    class Meta:
        model = Place
        fields = ("name", "description", "boundary")


class Media(serializers.Serializer[None]):
    media = serializers.ListField(child=serializers.FileField(), allow_empty=False, help_text="Videos, photos or ZIPs.")


class NewPlace(Media):
    name = serializers.CharField(max_length=NAME_LENGTH)
    description = serializers.CharField(default="", allow_blank=True)
    at = serializers.CharField(required=False, help_text="LAT,LON, if there is no boundary.")
    boundary = serializers.FileField(required=False, help_text="GeoJSON, KML or a zipped Shapefile.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("at" in attrs) == ("boundary" in attrs):
            raise serializers.ValidationError("Give either at or boundary.")
        if "at" in attrs:
            return attrs | {"boundary": boundaries.around(*geo.parse_position(attrs["at"]))}
        with storage.received([attrs["boundary"]]) as [path]:
            return attrs | {"boundary": boundaries.read_boundary(path)}


class PlaceViewSet(EntryViewSet):
    queryset = Place.objects.annotate(
        picture_id=Subquery(View.objects.filter(place=OuterRef("pk")).order_by("pk").values("pk")[:1])
    )
    serializer_class = PlaceSerializer
    shape = "boundary"

    @extend_schema(request={"multipart/form-data": NewPlace}, responses={202: PlaceSerializer})
    def create(self, request: Request) -> Response:
        """Add a place. It is searchable once its status is ready."""
        given = self.valid(NewPlace(data=request.data))
        with storage.received(given["media"]) as media:
            place, _ = editing.add_place(
                editing.PlaceDraft(given["name"], given["boundary"], media, given["description"])
            )
        return self.accepted(place)

    @extend_schema(request={"application/json": PlaceChanges})
    def partial_update(self, request: Request, pk: str) -> Response:
        """Nothing is trained again."""
        self.get_object().update(**self.valid(PlaceChanges(data=request.data, partial=True)))
        return self.retrieve(request)

    @extend_schema(request=Media, responses={202: PlaceSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def recordings(self, request: Request, pk: str) -> Response:
        """Add videos or photos to a place."""
        place = self.get_object()
        with storage.received(self.valid(Media(data=request.data))["media"]) as media:
            editing.attach(place, media)
        return self.accepted(place)
