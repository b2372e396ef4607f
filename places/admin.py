from functools import partial
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from geoplace.core.admin import EntryAdmin, RecordingAdmin, strip
from geoplace.core.edits import Edit
from geoplace.core.forms import BoundaryForm
from geoplace.core.uploads.fields import KeepingField
from geoplace.media.inspection import require_readable
from places import editing
from places.models import Place, Recording

VIEWS_SHOWN = 24


class PlaceForm(BoundaryForm):
    footage = KeepingField(
        partial(require_readable, kinds=(*editing.KINDS, "archive")),
        many=True,
        label="Add videos and photos",
        help_text="Several at once, or a ZIP.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["outline"].widget.own_place = self.instance.pk


@admin.register(Place)
class PlaceAdmin(EntryAdmin):
    editing = editing
    form = PlaceForm
    list_display = ("name", "status", "times_recognised", "created")
    readonly_fields = ("status", "remarks", "recording_list", "views")

    def get_fields(self, request: HttpRequest, obj: Place | None = None) -> Any:
        given = ("name", "description", "outline", "boundary_file", "footage", "seen")
        return (*given, *self.readonly_fields) if obj else given

    def views(self, place: Place) -> str:
        shown = place.views.order_by("pk").values_list("pk", "recording__name")[:VIEWS_SHOWN]
        return strip((reverse("place-view", args=[pk]), name[:18]) for pk, name in shown if place.searchable)

    def edit(self, entry: Place | None, form: Any) -> Edit:
        with form.files_of("footage") as media:
            if entry:
                return editing.change(entry, form.changes("name", "description") | form.boundary_change(), media=media)
            given = form.cleaned_data
            return editing.add_place(editing.GivenPlace(given["name"], given["outline"], media, given["description"]))


@admin.register(Recording)
class PlaceRecordingAdmin(RecordingAdmin):
    editing = editing
    list_select_related = ("place",)
