"""What places and routes have in common."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import shapely
from django.contrib.gis.geos import GEOSGeometry, MultiPolygon
from django.db import models
from django.db.models import Case, OuterRef, Subquery, Value, When
from django.db.models.functions import Coalesce, JSONObject

from geoplace.core import storage
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError

NAME_LENGTH = 200


READY, HIDDEN = "ready", "hidden"
STATES = (READY, Job.Status.QUEUED.value, Job.Status.RUNNING.value, Job.Status.FAILED.value, HIDDEN)


@dataclass(frozen=True)
class Status:
    state: str  # one of STATES
    job: int | None = None  # the one that keeps the entry from being ready
    stage: str = ""
    progress: float = 0.0
    error: str = ""


class EntryQuerySet(models.QuerySet[Any]):
    def with_status(self) -> Self:
        """The one place where a status is decided: an entry is ready only when none of its jobs is outstanding."""
        state = Case(When(status__in=Job.UNFINISHED, then="status"), default=Value(Job.Status.FAILED.value))
        by_job = (
            Job.outstanding()
            .filter(task__in=self.model.TASKS, subject=OuterRef("pk"))
            .values(json=JSONObject(state=state, job="pk", stage="stage", progress="progress", error="error"))
        )
        at_rest = JSONObject(state=Case(When(searchable=True, then=Value(READY)), default=Value(HIDDEN)))
        return self.annotate(standing=Coalesce(Subquery(by_job[:1]), at_rest))


class Entry(models.Model):
    TASKS: ClassVar[tuple[str, ...]]  # of the jobs that have it as their subject

    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    generated = models.BooleanField(default=False, editable=False, help_text="Rendered by GeoPlace, not filmed.")
    searchable = models.BooleanField(default=False, editable=False)
    notes = models.TextField(blank=True, editable=False, help_text="What was assumed, and what was dropped.")
    created = models.DateTimeField(auto_now_add=True)

    objects = EntryQuerySet.as_manager()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def status(self) -> Status:
        """As of now, or of when `with_status` read the row."""
        row = EntryQuerySet(type(self)).filter(pk=self.pk).with_status()
        return Status(**(getattr(self, "standing", None) or row.values_list("standing", flat=True).get()))

    def summary(self) -> str:
        """What the index holds of it, in a few words."""
        raise NotImplementedError

    def discard_unindexed(self) -> None:
        """Undo an addition that failed."""
        raise NotImplementedError

    def update(self, **values: Any) -> None:
        """Write these columns alone: a curator may be editing the others, or have deleted the row."""
        if values:
            type(self)._default_manager.filter(pk=self.pk).update(**values)
        for name, value in values.items():
            setattr(self, name, value)


class AbstractRecording(models.Model):
    """An original file. It is kept so that the index can be rebuilt, and is never served."""

    file = models.FileField(upload_to=storage.random_name, editable=False)
    name = models.CharField(max_length=255, editable=False)
    sha256 = models.CharField(max_length=64, editable=False, db_index=True)

    class Meta:
        abstract = True
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.name


def clean_name(name: str) -> str:
    name = " ".join(re.sub("[\x00-\x1f\x7f]", " ", name).encode(errors="replace").decode().split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise GeoPlaceError(f"A name needs 1 to {NAME_LENGTH} characters.")
    return name


def to_geos(boundary: shapely.MultiPolygon) -> MultiPolygon:
    return MultiPolygon([GEOSGeometry(memoryview(part.wkb)) for part in boundary.geoms], srid=4326)


def storing(recordings: Sequence[tuple[AbstractRecording, Path]]) -> AbstractContextManager[None]:
    for recording, path in recordings:
        recording.name = storage.plain_name(path.name)
    return storage.storing((recording.file, path) for recording, path in recordings)


def on_disk(recordings: Iterable[AbstractRecording]) -> AbstractContextManager[list[Path]]:
    return storage.on_disk([(recording.file, recording.name) for recording in recordings])
