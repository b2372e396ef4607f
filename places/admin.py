import json
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse

from geoplace import basemap, curating, storage
from geoplace.errors import GeoPlaceError
from geoplace.media import boundaries, files
from places import catalogue
from places.models import Place, Recording

VIEWS_SHOWN = 24


class BoundaryWidget(forms.Textarea):
    own_place: int | None = None

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        start = basemap.start() | {"own_place": self.own_place}
        return render_to_string("admin/map.html", self.get_context(name, value, attrs) | {"start": start})


class PlaceForm(forms.ModelForm[Place]):
    outline = forms.CharField(
        label="Boundary",
        required=False,
        widget=BoundaryWidget,
        help_text="Drag a vertex to move it, drag a midpoint to add one, right-click to remove one. Draw again for"
        " another part; the scissors cut a hole. Vertices snap to the dashed neighbours unless you hold Alt.",
    )
    boundary_file = forms.FileField(required=False, help_text="Instead of drawing: GeoJSON, KML or a zipped Shapefile.")
    footage = curating.ManyFilesField(
        label="Add videos and photos", required=False, help_text="Several at once, or a ZIP."
    )

    class Meta:
        model = Place
        fields = ("name", "description")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "outline" in self.fields:
            self.initial["outline"] = self.instance.boundary.geojson
            self.fields["outline"].widget.own_place = self.instance.pk

    def clean_footage(self) -> list[Any]:
        try:
            with storage.received(self.cleaned_data["footage"]) as media, files.gathered(media) as gathered:
                if media:
                    catalogue.checked_footage(gathered)
        except GeoPlaceError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["footage"]

    def clean(self) -> None:
        upload, outline = self.cleaned_data.get("boundary_file"), self.cleaned_data.get("outline")
        try:
            if not upload and not outline:
                raise GeoPlaceError("Draw a boundary on the map, or upload one.")
            with storage.received([upload]) as paths:
                boundary = (
                    boundaries.read_boundary(*paths) if upload else boundaries.parse_geojson(json.loads(outline or ""))
                )
            self.instance.boundary = catalogue.to_geos(boundary)
        except (GeoPlaceError, ValueError, RecursionError) as error:
            self.add_error("boundary_file" if upload else "outline", str(error))


class RecordingInline(curating.RecordingInline):
    model = Recording


@admin.register(Place)
class PlaceAdmin(curating.EntryAdmin):
    form = PlaceForm
    inlines = (RecordingInline,)
    list_display = ("name", "status", "times_recognised", "created")
    readonly_fields = ("status", "views")

    def get_fields(self, request: HttpRequest, obj: Place | None = None) -> Any:
        return ("name", "description", "outline", "boundary_file", "footage", *(self.readonly_fields if obj else ()))

    def views(self, place: Place) -> str:
        shown = place.views.order_by("pk").values_list("pk", "recording__name")[:VIEWS_SHOWN]
        return curating.strip((reverse("place-view", args=[pk]), name[:18]) for pk, name in shown if place.searchable)

    def queue(self, entry: Place, *, everything: bool) -> None:
        catalogue.reindex(entry, everything=everything)

    def save_model(self, request: HttpRequest, obj: Place, form: Any, change: bool) -> None:
        obj.save(update_fields=["name", "description", "boundary", "centre"] if change else None)
        with storage.received(form.cleaned_data["footage"]) as media:
            if media:
                catalogue.attach(obj, media)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        super().save_formset(request, form, formset, change)
        if formset.deleted_objects:
            catalogue.reindex(form.instance)
