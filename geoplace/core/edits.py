"""What the `editing` modules of places and routes share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from geoplace.core import storage
from geoplace.core.database import catalogue_transaction
from geoplace.core.entries import AbstractRecording, Entry
from geoplace.foundation.errors import GeoPlaceError


@dataclass
class Edit:
    """What adding or changing did."""

    entry: Any
    created: bool = False
    queued: bool = False  # whether it waits for the index
    recordings: list[int] = field(default_factory=list)  # those that it added
    notes: list[str] = field(default_factory=list)


class Arrivals:
    """Files on their way to being recordings. They are copied before the catalogue is locked, since that is slow."""

    def __init__(self, model: type[AbstractRecording], paths: Iterable[Path]) -> None:
        self.rows: dict[Path, Any] = {
            path: model(name=storage.plain_name(path.name), sha256=storage.sha256(path)) for path in paths
        }

    def digest(self, path: Path) -> str:
        return self.rows[path].sha256

    def unknown_to(self, entry: Any, paths: Iterable[Path]) -> list[Path]:
        known = set(entry.recordings.values_list("sha256", flat=True)) if entry else set()
        return [path for path in paths if self.digest(path) not in known]

    @contextmanager
    def stored(self, paths: Iterable[Path]) -> Iterator[None]:
        """Copy these, then open the catalogue's transaction. Copies that it does not `save` are removed."""
        with storage.storing((self.rows[path].file, path) for path in paths), catalogue_transaction():
            yield

    def save(self, path: Path, **columns: Any) -> Any:
        recording = self.rows[path]
        if not recording.file:
            raise GeoPlaceError(f"Someone removed {recording.name} meanwhile. Try again.")
        for name, value in columns.items():
            setattr(recording, name, value)
        recording.save()
        return recording


def remove(entry: Entry) -> None:
    """With its recordings and its index. Its jobs stop."""
    with catalogue_transaction():
        entry.jobs().delete()
        type(entry).objects.filter(pk=entry.pk).delete()
