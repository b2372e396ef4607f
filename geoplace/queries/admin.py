from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from geoplace import curating
from geoplace.queries.models import Query


@admin.register(Query)
class QueryAdmin(admin.ModelAdmin[Query]):
    list_display = ("name", "kind", "status", "created", "link")
    fields = readonly_fields = list_display
    list_filter = ("kind", "job__status")
    list_select_related = ("job",)
    Media = curating.EntryAdmin.Media

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def status(self, query: Query) -> str:
        return curating.status_of(
            query.job, str(query.pk), (query.result or {}).get("status", "").replace("_", " ").capitalize()
        )

    def link(self, query: Query) -> str:
        return format_html('<a href="{}">Result</a>', query.get_absolute_url())
