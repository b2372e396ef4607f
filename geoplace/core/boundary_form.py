"""An admin form for a model with a `boundary`, drawn on a map or uploaded."""

import json
from typing import Any

from django import forms
from django.template.loader import render_to_string

from geoplace.core import basemap, storage
from geoplace.core.entries import to_geos
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import boundaries


class BoundaryWidget(forms.Textarea):
    own_place: int | None = None

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        start = basemap.start() | {"own_place": self.own_place}
        return render_to_string("admin/map.html", self.get_context(name, value, attrs) | {"start": start})


class BoundaryForm(forms.ModelForm[Any]):
    outline = forms.CharField(
        label="Boundary",
        required=False,
        widget=BoundaryWidget,
        help_text="Drag a vertex to move it, drag a midpoint to add one, right-click to remove one. Draw again for"
        " another part; the scissors cut a hole. Vertices snap to the dashed neighbours unless you hold Alt.",
    )
    boundary_file = forms.FileField(required=False, help_text="Instead of drawing: GeoJSON, KML or a zipped Shapefile.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["outline"] = self.instance.boundary.geojson

    def clean(self) -> None:
        upload, outline = self.cleaned_data.get("boundary_file"), self.cleaned_data.get("outline", "")
        try:
            if not upload and not outline:
                raise GeoPlaceError("Draw a boundary on the map, or upload one.")
            with storage.received([upload]) as paths:
                boundary = boundaries.read_boundary(*paths) if upload else boundaries.parse_geojson(json.loads(outline))
            self.instance.boundary = to_geos(boundary)
        except (GeoPlaceError, ValueError, RecursionError) as error:
            self.add_error("boundary_file" if upload else "outline", str(error))
