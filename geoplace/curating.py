"""What the admin pages of places and routes share."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.html import format_html, format_html_join

from geoplace import catalogue
from geoplace.errors import GeoPlaceError
from geoplace.jobs.models import Job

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


def status_of(job: Job | None, key: str, finished: str) -> str:
    """A progress bar, the error, or `finished`. admin-status.js keeps it up to date."""
    if job and job.status in Job.UNFINISHED:
        content = format_html(
            '<progress value="{}" aria-label="Progress"></progress> {}', f"{job.progress:.2f}", job.stage
        )
    elif job and job.status == Job.Status.FAILED:
        content = format_html('<span class="status-failed">Failed: {}</span>', job.error)
    else:
        content = format_html('<span class="status-ready">{}</span>', finished)
    return format_html('<span data-status="{}">{}</span>', key, content)


def strip(pictures: Iterable[tuple[str, str]], kind: str = "") -> str:
    """Pictures in a row, from addresses and captions."""
    figures = format_html_join(
        "", '<figure><img src="{}" alt="" loading="lazy"><figcaption>{}</figcaption></figure>', pictures
    )
    return format_html('<div class="strip {}">{}</div>', kind, figures or "None.")


class EntryAdmin(admin.ModelAdmin[Any]):
    search_fields = ("name",)
    list_filter = ("job__status", "generated")
    list_select_related = ("job",)
    actions = ("rebuild", "retry")
    ordering = ("-pk",)

    class Media:
        css = {"all": MAP_STYLES}  # noqa: RUF012
        js = ("geoplace/admin-status.js",)

    def queue(self, entry: Any, *, everything: bool) -> None:
        raise NotImplementedError

    @admin.display(ordering="job__status")
    def status(self, entry: catalogue.Entry) -> str:
        return status_of(
            entry.job, str(entry.pk), "Ready" if entry.searchable else "Hidden: no footage, or in a no-go area"
        )

    @admin.action(description="Rebuild from the originals", permissions=["change"])
    def rebuild(self, request: HttpRequest, entries: QuerySet[Any]) -> None:
        for entry in entries:
            self.queue(entry, everything=True)
        self.message_user(request, f"Queued {len(entries)} for rebuilding. They go on answering meanwhile.")

    @admin.action(description="Retry those that failed", permissions=["change"])
    def retry(self, request: HttpRequest, entries: QuerySet[Any]) -> None:
        failed = entries.filter(job__status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
        for entry in failed:
            self.queue(entry, everything=False)
        self.message_user(request, f"Queued {len(failed)} again.")

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except GeoPlaceError as error:
            self.message_user(request, f"Nothing was saved. {error}", messages.ERROR)
            return HttpResponseRedirect(request.get_full_path())

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would load every frame, pictures and all, to list them.
        return (
            [f"{entry}, with its recordings and index" for entry in objs],
            {self.opts.verbose_name_plural: len(objs)},
            set(),
            [],
        )
