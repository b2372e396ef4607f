from typing import Any

from django.db.models import OuterRef, Subquery
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace.core import storage
from geoplace.core.api import EntrySerializer, EntryViewSet
from routes import editing
from routes.models import Route, Sequence


class RouteSerializer(EntrySerializer):
    picture = serializers.SerializerMethodField()

    class Meta:
        model = Route
        geo_field = "line"
        fields = (*EntrySerializer.FIELDS, "length_m", "directions", *editing.SETTINGS)

    def get_picture(self, route: Any) -> str | None:
        return reverse("route-frame", args=[route.picture_id, int(route.length_m / 2)]) if route.picture_id else None


class RouteChanges(serializers.ModelSerializer[Route]):
    class Meta:
        model = Route
        fields: tuple[str, ...] = ("name", "description", *editing.SETTINGS)


class NewRoute(RouteChanges):
    media = serializers.ListField(
        child=serializers.FileField(), allow_empty=False, help_text="The videos of one drive, photos, or a ZIP."
    )
    track = serializers.FileField(required=False, help_text="Default: the footage's own GPS.")

    class Meta(RouteChanges.Meta):
        fields = (*RouteChanges.Meta.fields, "media", "track")


class RouteViewSet(EntryViewSet):
    queryset = Route.objects.annotate(
        picture_id=Subquery(
            Sequence.objects.filter(route=OuterRef("pk"), state=Sequence.State.LIVE).order_by("pk").values("pk")[:1]
        )
    )
    serializer_class = RouteSerializer
    shape = "line"

    @extend_schema(request={"multipart/form-data": NewRoute}, responses={202: RouteSerializer})
    def create(self, request: Request) -> Response:
        """Add a route. It is searchable once its status is ready."""
        given = self.valid(NewRoute(data=request.data))
        with storage.received(given.pop("media")) as media, storage.received([given.pop("track", None)]) as track:
            route, _ = editing.add_route(Route(**given), media, *track)
        return self.accepted(route)

    @extend_schema(request={"application/json": RouteChanges})
    def partial_update(self, request: Request, pk: str) -> Response:
        """A change to anything but the name or description rebuilds the route."""
        editing.change(self.get_object(), self.valid(RouteChanges(data=request.data, partial=True)))
        return self.retrieve(request)
