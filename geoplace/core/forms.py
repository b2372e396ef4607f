"""Admin forms that lose nothing: neither the files that were sent, nor a colleague's edit."""

import hashlib
import json
from functools import partial
from typing import Any

import shapely
from django import forms
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.text import Truncator

from geoplace.core import basemap
from geoplace.core.entries import to_geos
from geoplace.core.uploads.fields import KeepingField
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import boundaries
from geoplace.media.inspection import require_readable

QUOTED_LETTERS = 200


class CarefulForm(forms.ModelForm[Any]):
    request: HttpRequest  # `CarefulAdmin` sets it

    seen = forms.JSONField(widget=forms.HiddenInput, required=False)  # digests of the values that it was opened with

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(self.stored_values())
        self.initial["seen"] = {name: self._digest(name, self.initial.get(name)) for name in self._watched()}
        for field in self.file_fields():
            field.user = self.request.user

    def stored_values(self) -> dict[str, Any]:
        """Where they are not the instance's own attributes."""
        return {}

    def comparable(self, name: str, value: Any) -> str:
        """The same for a stored value and for what a browser sends back of it."""
        return str(self.fields[name].to_python(value))

    def file_fields(self) -> list[KeepingField]:
        return [field for field in self.fields.values() if isinstance(field, KeepingField)]

    def files_of(self, name: str) -> Any:
        """A context in which the field's files are paths."""
        field = self.fields[name]
        assert isinstance(field, KeepingField)
        return field.paths()

    def changes(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names if name in self.changed_data}

    def full_clean(self) -> None:
        super().full_clean()
        if not self.is_bound:
            return
        if refusal := getattr(self.request, "refusal", None):
            name = "footage" if refusal.field == "media" else refusal.field
            self.add_error(name if name in self.fields else None, str(refusal))
        self._refuse_if_stale()
        if self.errors:
            for field in self.file_fields():
                field.keep()

    def _refuse_if_stale(self) -> None:
        """The form comes back with the colleague's values, except where this curator has changed the same field."""
        seen, now = self.cleaned_data.get("seen"), self.initial["seen"]
        mine = {name: self._digest(name, self[name].data) for name in now}
        if not isinstance(seen, dict) or not (
            stale := [name for name in now if now[name] not in (seen.get(name), mine[name])]
        ):
            return
        self.add_error(
            None, "Someone changed this after you opened it, so nothing was saved. Check it, then save again."
        )
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name in stale:
            theirs, is_mine_too = self.initial.get(name), mine[name] != seen.get(name)
            quoted = (
                f" to “{Truncator(str(theirs)).chars(QUOTED_LETTERS)}”" if theirs not in (None, "") else " to nothing"
            )
            fate = "Saving again puts yours in its place." if is_mine_too else "That is what the form shows now."
            self.add_error(name, f"They changed this{quoted if name != 'outline' else ''}. {fate}")
            if not is_mine_too:
                self.data[name] = "" if theirs is None else theirs
        self.data["seen"] = json.dumps(now)

    def _watched(self) -> list[str]:
        if not self.instance.pk:
            return []
        return [name for name, field in self.fields.items() if name != "seen" and not isinstance(field, KeepingField)]

    def _digest(self, name: str, value: Any) -> str:
        try:
            text = self.comparable(name, value)
        except (forms.ValidationError, GeoPlaceError, ValueError, TypeError, RecursionError):
            text = str(value)
        return hashlib.sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest()[:16]


class BoundaryWidget(forms.Textarea):
    own_place: int | None = None

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        start = basemap.start() | {"own_place": self.own_place}
        return render_to_string("admin/map.html", self.get_context(name, value, attrs) | {"start": start})


class BoundaryForm(CarefulForm):
    """For a model with a `boundary`, drawn on a map or uploaded."""

    outline = forms.CharField(
        label="Boundary",
        required=False,
        widget=BoundaryWidget,
        help_text="Drag a vertex to move it, drag a midpoint to add one, right-click to remove one. Draw again for"
        " another part; the scissors cut a hole. Vertices snap to the dashed neighbours unless you hold Alt.",
    )
    boundary_file = KeepingField(
        boundaries.read_boundary, help_text="Instead of drawing: GeoJSON, KML or a zipped Shapefile."
    )

    def stored_values(self) -> dict[str, Any]:
        return {"outline": self.instance.boundary.geojson} if self.instance.pk else {}

    def comparable(self, name: str, value: Any) -> str:
        if name == "outline":
            return shapely.to_wkt(boundaries.parse_geojson(json.loads(value)).normalize(), rounding_precision=8)
        return super().comparable(name, value)

    def clean(self) -> None:
        """`outline` becomes the new boundary, or None if it is as it was."""
        drawn, self.cleaned_data["outline"] = self.cleaned_data.get("outline"), None
        try:
            if self.cleaned_data.get("boundary_file"):
                with self.files_of("boundary_file") as [path]:
                    self.cleaned_data["outline"] = boundaries.read_boundary(path)
            elif not drawn and "boundary_file" not in self.errors:
                raise GeoPlaceError("Draw a boundary on the map, or upload one.")
            elif drawn and "outline" in self.changed_data:
                self.cleaned_data["outline"] = boundaries.parse_geojson(json.loads(drawn))
        except (GeoPlaceError, ValueError, RecursionError) as error:
            self.add_error("outline", str(error))

    def boundary_change(self) -> dict[str, Any]:
        return {"boundary": to_geos(self.cleaned_data["outline"])} if self.cleaned_data["outline"] else {}


class RecordingForm(CarefulForm):
    footage = KeepingField(
        partial(require_readable, kinds=("video", "photo", "track")), required=True, label="Replace with"
    )
