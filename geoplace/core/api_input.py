"""What the API takes. Nothing that is sent is passed over in silence."""

from collections.abc import Collection, Mapping
from pathlib import PurePath
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from geoplace.core import storage
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError, about
from geoplace.media.inspection import require_kind


class StrictSerializer(serializers.Serializer[Any]):
    """Its result holds exactly the fields that were given. Browsers send all of a form's, so empty ones were not."""

    @classmethod
    def read(cls, request: Request, body: Any = None) -> dict[str, Any]:
        form = cls(data=request.data if body is None else body)
        form.is_valid(raise_exception=True)
        return dict(form.validated_data)

    def to_internal_value(self, data: Any) -> Any:
        if hasattr(data, "lists"):
            sent = {name: [value for value in values if value != ""] for name, values in data.lists()}
            many = {name for name, field in self.fields.items() if isinstance(field, serializers.ListField)}
            if twice := [name for name in sent.keys() - many if len(sent[name]) > 1]:
                raise serializers.ValidationError({name: ["Give this only once."] for name in twice})
            unknown = sent.keys() - self.fields.keys() - {"csrfmiddlewaretoken"}
            data = {name: values if name in many else values[0] for name, values in sent.items() if values}
        else:
            unknown = data.keys() - self.fields.keys() if isinstance(data, Mapping) else set()
        if unknown:
            known = ", ".join(self.fields)
            raise serializers.ValidationError(
                {name: [f"There is no such field. These are: {known}."] for name in unknown}
            )
        return super().to_internal_value(data)


class PositionField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        try:
            return geo.parse_position(super().to_internal_value(data))
        except GeoPlaceError as error:
            raise serializers.ValidationError(str(error)) from error


class MediaField(serializers.ListField):
    def __init__(self, kinds: Collection[str], **options: Any) -> None:
        super().__init__(child=serializers.FileField(), allow_empty=False, **options)
        self.kinds = kinds

    def to_internal_value(self, data: Any) -> Any:
        uploads = super().to_internal_value(data)
        for upload in uploads:
            with about("media"):
                require_kind(PurePath(storage.plain_name(upload.name)), (*self.kinds, "archive"))
        return uploads
