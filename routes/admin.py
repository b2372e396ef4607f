import json
from functools import partial
from typing import Any

import numpy as np
from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from geoplace.core import basemap
from geoplace.core.admin import EntryAdmin, RecordingAdmin, strip
from geoplace.core.edits import Edit
from geoplace.core.forms import CarefulForm
from geoplace.core.uploads.fields import KeepingField
from geoplace.media.gps import read_track
from geoplace.media.inspection import require_readable
from routes import editing
from routes.models import SETTINGS, Recording, Route, Skyline

FRAMES_SHOWN = 5


class RouteForm(CarefulForm):
    footage = KeepingField(
        partial(require_readable, kinds=(*editing.KINDS, "archive")),
        many=True,
        help_text="A video, the consecutive files of one drive, photos, or a ZIP.",
    )
    track = KeepingField(
        read_track,
        label="Track file",
        help_text="GPX, NMEA, KML, GeoJSON, FIT or CSV. It is used instead of any GPS in the footage.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        footage = self.fields["footage"]
        footage.required, footage.label = (False, "Add footage") if self.instance.pk else (True, "Footage")

    def stored_values(self) -> dict[str, Any]:
        return self.instance.wanted_settings()


@admin.register(Route)
class RouteAdmin(EntryAdmin):
    editing = editing
    form = RouteForm
    list_display = ("name", "status", "length", "directions", "created")
    readonly_fields = ("status", "remarks", "course", "frames", "skylines", "recording_list")

    def get_fieldsets(self, request: HttpRequest, obj: Route | None = None) -> Any:
        fields = ("name", "description", *(self.readonly_fields if obj else ()), "footage", "track", "seen")
        hint = "A change to these, or to its files, rebuilds the route. If that fails, the route stays as it is."
        return [(None, {"fields": fields}), ("Camera and clock", {"fields": SETTINGS, "description": hint * bool(obj)})]

    @admin.display(ordering="length_m")
    def length(self, route: Route) -> str:
        return f"{route.length_m:,.0f} m"

    @admin.display(description="Line")
    def course(self, route: Route) -> str:
        return (
            render_to_string("admin/map.html", {"start": basemap.start() | {"line": json.loads(route.line.geojson)}})
            if route.line
            else "None yet."
        )

    def frames(self, route: Route) -> str:
        distances_m = np.linspace(0, route.length_m, FRAMES_SHOWN).astype(int).tolist()
        return strip(
            (reverse("route-frame", args=[sequence.pk, along_m]), f"{sequence.view}, {along_m} m")
            for sequence in route.sequences.filter(draft=None).order_by("pk")
            for along_m in distances_m
        )

    @admin.display(description="Skyline images (THI)")
    def skylines(self, route: Route) -> str:
        live = Skyline.objects.filter(sequence__route=route, sequence__draft=None).order_by("pk")
        return strip(
            ((reverse("route-skyline", args=[pk]), view) for pk, view in live.values_list("pk", "sequence__view")),
            "skylines",
        )

    def edit(self, entry: Route | None, form: Any) -> Edit:
        values = form.changes("name", "description", *SETTINGS)
        with form.files_of("footage") as media, form.files_of("track") as tracks:
            track = next(iter(tracks), None)
            if entry:
                return editing.change(entry, values, track=track, media=media)
            return editing.add_route(values.pop("name"), media, track, **values)


@admin.register(Recording)
class RouteRecordingAdmin(RecordingAdmin):
    editing = editing
    list_select_related = ("route",)
