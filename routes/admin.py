import json
from typing import Any

import numpy as np
from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from geoplace.core import basemap, storage
from geoplace.core.admin import EntryAdmin, ManyFilesField, RecordingInline, strip
from routes import editing
from routes.models import Recording, Route, Sequence, Skyline

FRAMES_SHOWN = 5


class RouteForm(forms.ModelForm[Route]):
    footage = ManyFilesField(required=False, help_text="A video, the consecutive files of one drive, photos, or a ZIP.")
    track = forms.FileField(
        label="Track file",
        required=False,
        help_text="GPX, NMEA, KML, GeoJSON, FIT or CSV. It is used instead of any GPS in the footage.",
    )

    class Meta:
        model = Route
        fields = ("name", "description", *editing.SETTINGS)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "footage" in self.fields:
            self.fields["footage"].required = not self.instance.pk


class RouteRecordings(RecordingInline):
    model = Recording
    can_delete = False


@admin.register(Route)
class RouteAdmin(EntryAdmin):
    form = RouteForm
    inlines = (RouteRecordings,)
    list_display = ("name", "status", "length", "directions", "created")
    readonly_fields = ("status", "notes", "course", "frames", "skylines")

    def get_fieldsets(self, request: HttpRequest, obj: Route | None = None) -> Any:
        corrections = {
            "fields": editing.SETTINGS,
            "description": "Changing these, or the track file, rebuilds the route." * bool(obj),
        }
        if obj is None:
            return [(None, {"fields": ("name", "description", "footage", "track")}), ("Camera and clock", corrections)]
        return [
            (None, {"fields": ("name", "description", *self.readonly_fields, "track")}),
            ("Camera and clock", corrections),
        ]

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
            for sequence in route.sequences.filter(state=Sequence.State.LIVE).order_by("pk")
            for along_m in distances_m
        )

    @admin.display(description="Skyline images (THI)")
    def skylines(self, route: Route) -> str:
        live = Skyline.objects.filter(sequence__route=route, sequence__state=Sequence.State.LIVE).order_by("pk")
        return strip(
            ((reverse("route-skyline", args=[pk]), view) for pk, view in live.values_list("pk", "sequence__view")),
            "skylines",
        )

    def queue(self, entry: Route, *, everything: bool) -> None:
        editing.rebuild(entry)

    def save_model(self, request: HttpRequest, obj: Route, form: Any, change: bool) -> None:
        with (
            storage.received([form.cleaned_data["track"]]) as track,
            storage.received(form.cleaned_data["footage"]) as media,
        ):
            if change:
                changes = {name: form.cleaned_data[name] for name in RouteForm.Meta.fields}
                editing.change(Route.objects.get(pk=obj.pk), changes, *track)
                return
            # A clock that does not fit fails the job, not the form: the curator corrects it with no second upload.
            route, _ = editing.add_route(obj, media, *track, check_track=False)
        if route is not obj:
            self.message_user(request, f"This footage was in the catalogue already, as “{route}”.", "warning")
            obj.pk = route.pk
            obj.refresh_from_db()
