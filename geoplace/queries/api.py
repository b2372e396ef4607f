from rest_framework import mixins, serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from geoplace import storage
from geoplace.errors import GeoPlaceError
from geoplace.queries import intake
from geoplace.queries.models import Query


class QuerySerializer(serializers.ModelSerializer[Query]):
    file = serializers.FileField(write_only=True)
    status = serializers.CharField(source="job.status", read_only=True)
    stage = serializers.CharField(source="job.stage", read_only=True)
    progress = serializers.FloatField(source="job.progress", read_only=True)
    error = serializers.CharField(source="job.error", read_only=True)

    class Meta:
        model = Query
        fields = ("file", "token", "kind", "name", "status", "stage", "progress", "error", "result")
        read_only_fields = ("kind", "name", "result")


class QueryViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Query]):
    queryset = Query.objects.select_related("job")
    serializer_class = QuerySerializer
    lookup_field = "token"

    def create(self, request: Request) -> Response:
        form = self.get_serializer(data=request.data)
        form.is_valid(raise_exception=True)
        with storage.received([form.validated_data["file"]]) as [path]:
            try:
                query = intake.submit(path)
            except GeoPlaceError as error:
                raise serializers.ValidationError({"detail": str(error)}) from error
        return Response(self.get_serializer(query).data, status.HTTP_202_ACCEPTED)
