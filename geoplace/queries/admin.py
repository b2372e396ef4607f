from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from geoplace.core.admin import CarefulAdmin, OwnerAdmin, status_html
from geoplace.core.entries import Status
from geoplace.queries.models import Query


@admin.register(Query)
class QueryAdmin(OwnerAdmin):
    owned = "upload and result"
    list_display = ("name", "kind", "status", "created", "link")
    fields = readonly_fields = list_display
    list_filter = ("kind", "job__status")
    list_select_related = ("job",)
    Media = CarefulAdmin.Media

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def status(self, query: Query) -> str:
        job = query.job
        return status_html(Status(job.status, job.pk, job.stage, job.progress, job.error), query.pk) if job else ""

    def link(self, query: Query) -> str:
        return format_html('<a href="{}">Result</a>', query.get_absolute_url())
