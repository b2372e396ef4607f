"""What the admin pages of places and routes share."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from geoplace.core import edits, entries
from geoplace.core.edits import Edit
from geoplace.core.forms import RecordingForm
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError

RECORDINGS_SHOWN = 20
MAP_STYLES = (
    "vendor/leaflet/leaflet.css",
    "vendor/geoman/leaflet-geoman.css",
    "geoplace/map.css",
)


def status_html(status: entries.Status, key: int) -> str:
    """A progress bar, the error, or a word. admin-status.js keeps it up to date."""
    if status.state in Job.UNFINISHED:
        content = format_html(
            '<progress value="{}" aria-label="Progress"></progress> {}', f"{status.progress:.2f}", status.stage
        )
    elif status.error:
        content = format_html('<span class="status-failed">Failed: {}</span>', status.error)
    else:
        words = "Hidden: no footage, or in a no-go area" if status.state == entries.HIDDEN else status.state.title()
        content = format_html('<span class="status-ready">{}</span>', words)
    return format_html('<span data-status="{}">{}</span>', key, content)


class StatusFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state.title()) for state in entries.STATES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(standing__state=self.value()) if self.value() in entries.STATES else queryset


class OwnerAdmin(admin.ModelAdmin[Any]):
    """For rows that own many pictures, all of which Django would load to ask "are you sure?"."""

    owned: str

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{row}, with its {self.owned}" for row in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []


def strip(pictures: Iterable[tuple[str, str]], kind: str = "") -> str:
    """Pictures in a row, from addresses and captions."""
    figures = format_html_join(
        "", '<figure><img src="{}" alt="" loading="lazy"><figcaption>{}</figcaption></figure>', pictures
    )
    return format_html('<div class="strip {}">{}</div>', kind, figures or "None.")


class CarefulAdmin(admin.ModelAdmin[Any]):
    """For a `CarefulForm`. What the catalogue refuses on saving comes back as an error of the form."""

    class Media:
        css = {"all": MAP_STYLES}  # noqa: RUF012
        js = ("geoplace/admin-status.js",)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)  # a new class for each request
        form.request = request
        return form

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except GeoPlaceError as error:
            request.refusal = error  # type: ignore[attr-defined]
            return super().changeform_view(request, *args, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        for field in form.file_fields():
            field.release()


class EntryAdmin(OwnerAdmin, CarefulAdmin):
    editing: ModuleType
    owned = "recordings and index"
    search_fields = ("name",)
    list_filter = (StatusFilter, "generated")
    actions = ("rebuild", "retry", "give_up")
    ordering = ("-pk",)

    def edit(self, entry: Any, form: Any) -> Edit:
        """Pass a valid form to `editing`. `entry` is None for a new one."""
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.model.objects.with_status().order_by(*self.ordering)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        edit = self.edit(obj if change else None, form)
        obj.pk = edit.entry.pk
        obj.refresh_from_db()
        notes = ["What you gave takes over once it is indexed. Its status says how that goes."] * edit.queued
        if not change and not edit.created:
            notes.append(f"“{obj}” was there already, so it is not there twice.")
        for note in (*notes, *edit.notes):
            self.message_user(request, note, messages.WARNING)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        edits.remove(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for entry in queryset:
            edits.remove(entry)

    @admin.display(ordering="standing__state")
    def status(self, entry: entries.Entry) -> str:
        return status_html(entry.status, entry.pk)

    @admin.display(description="Notes")
    def remarks(self, entry: entries.Entry) -> str:
        return "\n".join(entry.remarks()) or "None."

    @admin.display(description="Recordings")
    def recording_list(self, entry: Any) -> str:
        pages, count = f"admin:{self.opts.app_label}_recording", entry.recordings.count()
        rows = (
            (reverse(f"{pages}_change", args=[each.pk]), each.name, recording_state(each))
            for each in entry.recordings.all()[:RECORDINGS_SHOWN]
        )
        return format_html(
            '<ul class="recordings">{}</ul><a href="{}?{}={}">All {}, to replace or remove</a>',
            format_html_join("", '<li><a href="{}">{}</a> {}</li>', rows),
            reverse(f"{pages}_changelist"),
            self.opts.model_name,
            entry.pk,
            count,
        )

    @admin.action(description="Rebuild from the originals", permissions=["change"])
    def rebuild(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for entry in chosen:
            self.editing.rebuild(entry)
        self.message_user(request, f"Queued {len(chosen)} for rebuilding. They go on answering meanwhile.")

    @admin.action(description="Retry those that failed", permissions=["change"])
    def retry(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        failed = chosen.filter(standing__state=Job.Status.FAILED)
        for entry in failed:
            self.editing.retry(entry)
        self.message_user(request, f"Queued {len(failed)} again, with the recordings and settings that they have now.")

    @admin.action(description="Give up changes that are unfinished or failed", permissions=["change"])
    def give_up(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for entry in chosen:
            self.editing.abandon(Edit(entry, recordings=list(entry.recordings.values_list("pk", flat=True))))
        self.message_user(request, f"Took {len(chosen)} back to what is in the index.")


def recording_state(recording: Any) -> str:
    if recording.state == "failed":
        return format_html('<span class="status-failed">Failed: {}</span>', recording.error)
    return recording.state.title()


class RecordingAdmin(OwnerAdmin, CarefulAdmin):
    editing: ModuleType
    form = RecordingForm
    owned = "pictures in the index"
    list_display = ("name", "entry_link", "status")
    readonly_fields = list_display
    fields = (*readonly_fields, "footage")
    search_fields = ("name",)
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def status(self, recording: Any) -> str:
        return recording_state(recording)

    @admin.display(description="Of")
    def entry_link(self, recording: Any) -> str:
        return format_html('<a href="{}">{}</a>', _page_of(recording.entry), recording.entry)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        with form.files_of("footage") as [path]:
            self.editing.change(obj.entry, {}, replaced={obj.pk: path})

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        self.message_user(request, f"The new file takes the place of {obj} once it is indexed.")
        return HttpResponseRedirect(_page_of(obj.entry))

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except GeoPlaceError as error:
            self.message_user(request, f"Nothing was removed. {error}", messages.ERROR)
            return HttpResponseRedirect("../change/")

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        request.entry = self.editing.change(obj.entry, {}, removed=[obj.pk]).entry  # type: ignore[attr-defined]

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        entry = request.entry  # type: ignore[attr-defined]
        self.message_user(request, f"“{entry}” is being indexed again without {obj_display}.")
        return HttpResponseRedirect(_page_of(entry))


def _page_of(entry: entries.Entry) -> str:
    return reverse(f"admin:{entry._meta.app_label}_{entry._meta.model_name}_change", args=[entry.pk])
