from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from geoplace.core import storage
from geoplace.core.admin import EntryAdmin, ManyFilesField, RecordingInline, strip
from geoplace.core.boundary_form import BoundaryForm
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import files
from places import editing
from places.models import Place, Recording

VIEWS_SHOWN = 24


class PlaceForm(BoundaryForm):
    footage = ManyFilesField(label="Add videos and photos", required=False, help_text="Several at once, or a ZIP.")

    class Meta:
        model = Place
        fields = ("name", "description")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["outline"].widget.own_place = self.instance.pk

    def clean_footage(self) -> list[Any]:
        try:
            with storage.received(self.cleaned_data["footage"]) as media, files.gathered(media) as gathered:
                if media:
                    editing.checked_footage(gathered)
        except GeoPlaceError as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["footage"]


class PlaceRecordings(RecordingInline):
    model = Recording


@admin.register(Place)
class PlaceAdmin(EntryAdmin):
    form = PlaceForm
    inlines = (PlaceRecordings,)
    list_display = ("name", "status", "times_recognised", "created")
    readonly_fields = ("status", "views")

    def get_fields(self, request: HttpRequest, obj: Place | None = None) -> Any:
        return ("name", "description", "outline", "boundary_file", "footage", *(self.readonly_fields if obj else ()))

    def views(self, place: Place) -> str:
        shown = place.views.order_by("pk").values_list("pk", "recording__name")[:VIEWS_SHOWN]
        return strip((reverse("place-view", args=[pk]), name[:18]) for pk, name in shown if place.searchable)

    def queue(self, entry: Place, *, everything: bool) -> None:
        editing.reindex(entry, everything=everything)

    def save_model(self, request: HttpRequest, obj: Place, form: Any, change: bool) -> None:
        obj.save(update_fields=["name", "description", "boundary", "centre"] if change else None)
        Place.refresh_searchable(obj.pk)
        with storage.received(form.cleaned_data["footage"]) as media:
            if media:
                editing.attach(obj, media)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        super().save_formset(request, form, formset, change)
        if formset.deleted_objects:
            editing.reindex(form.instance)
