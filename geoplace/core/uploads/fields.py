"""A file field that remembers its files when its form comes back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join

from geoplace.core import storage
from geoplace.core.uploads.models import KeptFile
from geoplace.foundation.errors import GeoPlaceError


class KeepingInput(forms.FileInput):
    allow_multiple_selected = True

    def __init__(self, *, many: bool) -> None:
        super().__init__({"multiple": many})
        self.kept: list[KeptFile] = []

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Any]:
        """The numbers of kept files, then the new uploads."""
        return [*data.getlist(f"{name}_kept"), *files.getlist(name)]

    def use_required_attribute(self, initial: Any) -> bool:
        return super().use_required_attribute(initial) and not self.kept

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        box = '<label><input type="checkbox" name="{}_kept" value="{}" checked> {} <small>(kept)</small></label>'
        boxes = format_html_join("", box, ((name, each.pk, each.name) for each in self.kept))
        return format_html('<div class="files">{}{}</div>', super().render(name, None, attrs, renderer), boxes)


class KeepingField(forms.Field):
    """`check` refuses a bad file. `CarefulForm` sets `user`, and calls `keep` or `release`."""

    user: Any

    def __init__(
        self, check: Callable[[Path], Any], *, many: bool = False, required: bool = False, **options: Any
    ) -> None:
        super().__init__(widget=KeepingInput(many=many), required=required, **options)
        self.check, self.many = check, many
        self.kept: list[KeptFile] = []
        self.uploads: list[Any] = []

    def clean(self, value: list[Any]) -> bool:
        """Whether there are files; `paths` gives them."""
        numbers = {each for each in value if isinstance(each, str) and each.isdecimal()}
        self.kept, self.uploads = list(KeptFile.objects.filter(user=self.user, pk__in=numbers).order_by("pk")), []
        faults = ["A kept file is gone: it was saved already, or is a day old."] * (len(self.kept) < len(numbers))
        for upload in (each for each in value if not isinstance(each, str)):
            try:
                with storage.received([upload]) as [path]:
                    self.check(path)
                self.uploads.append(upload)
            except GeoPlaceError as error:
                faults.append(str(error))
        if len(self.uploads) > 1 and not self.many:
            faults.append("Give one file.")
        if faults:
            raise forms.ValidationError(faults)
        self.validate(self.kept + self.uploads)
        return bool(self.kept or self.uploads)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(data)

    @contextmanager
    def paths(self) -> Iterator[list[Path]]:
        with (
            storage.on_disk([(each.file, each.name) for each in self._still_wanted()]) as kept,
            storage.received(self.uploads) as new,
        ):
            yield kept + new

    def keep(self) -> None:
        with storage.received(self.uploads) as paths:
            rows = [KeptFile(user=self.user, name=path.name) for path in paths]
            with storage.storing((row.file, path) for row, path in zip(rows, paths, strict=True)):
                self.widget.kept = self._still_wanted() + KeptFile.objects.bulk_create(rows)

    def release(self) -> None:
        KeptFile.objects.filter(pk__in=[each.pk for each in self.kept]).delete()

    def _still_wanted(self) -> list[KeptFile]:
        return self.kept if self.many or not self.uploads else []
