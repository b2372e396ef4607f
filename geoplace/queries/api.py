from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace.core import storage
from geoplace.core.api_input import PositionField, StrictSerializer
from geoplace.core.jobs.models import Job
from geoplace.core.responses import picture_response, ranged_response
from geoplace.foundation.vicinity import RADIUS_M, Vicinity
from geoplace.queries import evidence, exports, intake
from geoplace.queries.models import Evidence, Query
from geoplace.queries.results import as_json

PREVIEW_TYPES = {Query.Kind.PHOTO: "image/jpeg", Query.Kind.VIDEO: "video/mp4"}


class NewQuery(StrictSerializer):
    file = serializers.FileField(help_text="A photo or a video.")
    method = serializers.ChoiceField(
        Query.Method.choices, default=Query.Method.AUTO, help_text="thi is for videos and boosted for photos."
    )
    near = PositionField(required=False, help_text="LAT,LON: favour places and routes near here.")
    radius_m = serializers.IntegerField(
        default=RADIUS_M,
        min_value=1,
        max_value=40_000_000,
        help_text="All within this distance of `near` are favoured alike.",
    )


class QuerySerializer(serializers.ModelSerializer[Query]):
    link = serializers.SerializerMethodField(help_text="The private page of the result.")
    status = serializers.ChoiceField(Job.Status.choices, source="job.status")
    stage = serializers.CharField(source="job.stage")
    progress = serializers.FloatField(source="job.progress")
    error = serializers.CharField(source="job.error", allow_blank=True)
    preview = serializers.SerializerMethodField(help_text="A small copy of the upload that browsers can show.")
    preview_pending = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(help_text="As `geoplace locate --json` or `recognize --json` prints it.")
    expires = serializers.DateTimeField(allow_null=True)

    class Meta:
        model = Query
        fields = (
            "token",
            "link",
            "kind",
            "name",
            "status",
            "stage",
            "progress",
            "error",
            "result",
            "preview",
            "preview_pending",
            "created",
            "expires",
        )

    def get_result(self, query: Query) -> dict[str, Any] | None:
        return as_json(query.result) if query.result else None

    def get_link(self, query: Query) -> str:
        return self.context["request"].build_absolute_uri(query.get_absolute_url())

    def get_preview(self, query: Query) -> str | None:
        return reverse("query-preview", args=[query.token]) if query.preview and query.shows_preview else None

    def get_preview_pending(self, query: Query) -> bool:
        return bool(query.shows_preview and query.preview_job and query.preview_job.status in Job.UNFINISHED)


class AnyFormat(DefaultContentNegotiation):
    """Downloads have their own types, whatever the client accepts; errors are JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class QueryViewSet(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Query]):
    """There is no list: a query is reached only through its token."""

    queryset = Query.objects.none()
    serializer_class = QuerySerializer
    parser_classes = (MultiPartParser,)
    content_negotiation_class = AnyFormat
    lookup_field = "token"
    lookup_value_regex = "[A-Za-z0-9_-]+"

    def get_queryset(self) -> QuerySet[Query]:
        return Query.unexpired().select_related("job", "preview_job")

    @extend_schema(request=NewQuery, responses={202: QuerySerializer})
    def create(self, request: Request) -> Response:
        """Ask where a photo or video was taken, then poll the query until its status is done or failed."""
        given = NewQuery.read(request)
        near = Vicinity._make([*given["near"], given["radius_m"]]) if "near" in given else None
        with storage.received([given["file"]]) as [path]:
            query = intake.submit(path, given["method"], near)
        return Response(self.get_serializer(query).data, status.HTTP_202_ACCEPTED)

    def destroy(self, request: Request, token: str) -> Response:
        """Cancel the query if it is running, and delete it with its files."""
        with transaction.atomic():
            # Locked, so that no job gives it another file or picture between the reading and the deleting.
            Query.objects.select_for_update().filter(token=token).first()
            return super().destroy(request)

    @extend_schema(
        responses={(200, "*/*"): OpenApiTypes.BINARY},
        parameters=[OpenApiParameter("kind", str, "path", enum=list(exports.FORMATS))],
    )
    @action(detail=True, url_path=f"export/(?P<kind>{'|'.join(exports.FORMATS)})")
    def export(self, request: Request, token: str, kind: str) -> HttpResponse:
        """Download what was found."""
        result = self.get_object().result
        if not (features := result and exports.features_of(result)):
            raise exceptions.NotFound("Nothing was found, so there is nothing to export.")
        content_type, write = exports.FORMATS[kind]
        return HttpResponse(
            write(features),
            content_type=content_type,
            headers={"Content-Disposition": f'attachment; filename="geoplace.{kind}"'},
        )

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, (206, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def preview(self, request: Request, token: str) -> HttpResponseBase:
        """The small copy of the upload: JPEG or H.264, with range requests."""
        query = self.get_object()
        if not (query.preview and query.shows_preview):
            raise exceptions.NotFound
        return ranged_response(request.headers.get("Range", ""), query.preview, PREVIEW_TYPES[Query.Kind(query.kind)])

    @extend_schema(
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY},
        parameters=[
            OpenApiParameter("kind", str, "path", enum=Evidence.Kind.values),
            OpenApiParameter("number", int, "path", description="A view_id or frame_id of the result."),
        ],
    )
    @action(detail=True, url_path=f"evidence/(?P<kind>{'|'.join(Evidence.Kind.values)})/(?P<number>[0-9]+)")
    def evidence(self, request: Request, token: str, kind: str, number: str) -> HttpResponse:
        """A reference picture that the result rests on, as it was when the answer was found."""
        query = self.get_object()
        if not (query.result and evidence.is_shown(query.result, kind, int(number))):
            raise exceptions.NotFound
        return picture_response(query.evidence.filter(kind=kind, number=number), "image", "image/jpeg")

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response["Cache-Control"] = "private, no-store"
        return super().finalize_response(request, response, *args, **kwargs)
