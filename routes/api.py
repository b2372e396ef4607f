from typing import Any

from django.db.models import OuterRef, Prefetch, Subquery
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace.core import storage
from geoplace.core.api import EntrySerializer, EntryViewSet
from geoplace.core.api_input import MediaField, StrictSerializer
from geoplace.core.entries import NAME_LENGTH
from routes import editing
from routes.models import SETTINGS, Route, Sequence


class RouteSerializer(EntrySerializer):
    picture = serializers.SerializerMethodField()

    class Meta:
        model = Route
        geo_field = "line"
        fields = (*EntrySerializer.FIELDS, "length_m", "directions", *SETTINGS)

    def get_picture(self, route: Any) -> str | None:
        return reverse("route-frame", args=[route.picture_id, int(route.length_m / 2)]) if route.picture_id else None

    def to_representation(self, instance: Route) -> Any:
        feature = super().to_representation(instance)
        feature["properties"].update(instance.wanted_settings())
        return feature


class RouteChanges(StrictSerializer, serializers.ModelSerializer[Route]):
    name = serializers.CharField(max_length=NAME_LENGTH, required=False)
    description = serializers.CharField(required=False, allow_blank=True)

    class Meta:
        model = Route
        fields: tuple[str, ...] = ("name", "description", *SETTINGS)


class RouteChangesWithTrack(RouteChanges):
    track = serializers.FileField(required=False, help_text="It is used instead of any GPS in the footage.")

    class Meta(RouteChanges.Meta):
        fields = (*RouteChanges.Meta.fields, "track")


class NewRoute(RouteChangesWithTrack):
    name = serializers.CharField(max_length=NAME_LENGTH)
    media = MediaField(editing.KINDS, help_text="The videos of one drive, photos, or a ZIP.")

    class Meta(RouteChangesWithTrack.Meta):
        fields = (*RouteChangesWithTrack.Meta.fields, "media")


class RouteViewSet(EntryViewSet):
    queryset = (
        Route.objects.select_related("draft")
        .prefetch_related(Prefetch("twins", Route.objects.only("name")))
        .annotate(
            picture_id=Subquery(
                Sequence.objects.filter(route=OuterRef("pk"), draft=None).order_by("pk").values("pk")[:1]
            )
        )
    )
    serializer_class = RouteSerializer
    shape = "line"
    editing = editing

    @extend_schema(request={"multipart/form-data": NewRoute})
    def create(self, request: Request) -> Response:
        """Add a route. It is searchable once its status is ready."""
        given = NewRoute.read(request)
        with storage.received(given.pop("media")) as media, storage.received([given.pop("track", None)]) as tracks:
            return self.answer(editing.add_route(given.pop("name"), media, *tracks, **given), 202)

    @extend_schema(
        request={"application/json": RouteChanges, "multipart/form-data": RouteChangesWithTrack},
    )
    def partial_update(self, request: Request, pk: str) -> Response:
        """It also takes the Feature that GET gives. A new track or setting takes over once the route is rebuilt."""
        given = self.changes(RouteChangesWithTrack, route := self.get_object())
        with storage.received([given.pop("track", None)]) as tracks:
            return self.answer(editing.change(route, given, track=next(iter(tracks), None)), 200)
