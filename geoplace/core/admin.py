"""What the admin pages of places and routes share."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.html import format_html, format_html_join

from geoplace.core import entries
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError

MAP_STYLES = (
    "vendor/leaflet/leaflet.css",
    "vendor/geoman/leaflet-geoman.css",
    "geoplace/map.css",
)


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [file for upload in data or [None] if (file := clean_one(upload))]


class RecordingInline(admin.TabularInline[Any, Any]):
    fields = readonly_fields = ("name",)
    extra = 0

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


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


class EntryAdmin(OwnerAdmin):
    owned = "recordings and index"
    search_fields = ("name",)
    list_filter = (StatusFilter, "generated")
    actions = ("rebuild", "retry")
    ordering = ("-pk",)

    class Media:
        css = {"all": MAP_STYLES}  # noqa: RUF012
        js = ("geoplace/admin-status.js",)

    def queue(self, entry: Any, *, everything: bool) -> None:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.model.objects.with_status().order_by(*self.ordering)

    @admin.display(ordering="standing__state")
    def status(self, entry: entries.Entry) -> str:
        return status_html(entry.status, entry.pk)

    @admin.action(description="Rebuild from the originals", permissions=["change"])
    def rebuild(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        for entry in chosen:
            self.queue(entry, everything=True)
        self.message_user(request, f"Queued {len(chosen)} for rebuilding. They go on answering meanwhile.")

    @admin.action(description="Retry those that failed", permissions=["change"])
    def retry(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        failed = chosen.filter(standing__state=Job.Status.FAILED)
        for entry in failed:
            self.queue(entry, everything=False)
        self.message_user(request, f"Queued {len(failed)} again.")

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except GeoPlaceError as error:
            self.message_user(request, f"Nothing was saved. {error}", messages.ERROR)
            return HttpResponseRedirect(request.get_full_path())
