"""What places and routes have in common."""

import re
from collections.abc import Iterable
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
RECORDING_STATES = ("ready", "waiting", "leaving", "failed")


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
        by_job = (
            Job.outstanding()
            .filter(task__in=self.model.TASKS, subject=OuterRef("pk"))
            .values(json=JSONObject(state="status", job="pk", stage="stage", progress="progress", error="error"))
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
    fingerprint = models.CharField(max_length=64, editable=False, help_text="Two entries with one are the same.")
    created = models.DateTimeField(auto_now_add=True)

    objects = EntryQuerySet.as_manager()

    class Meta:
        abstract = True
        constraints = (
            # Empty for a duplicate from before there was this rule.
            models.UniqueConstraint(fields=["fingerprint"], condition=~models.Q(fingerprint=""), name="%(class)s_once"),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def status(self) -> Status:
        """As of now, or of when `with_status` read the row."""
        if (standing := getattr(self, "standing", None)) is None:
            row = EntryQuerySet(type(self)).filter(pk=self.pk).with_status()
            standing = row.values_list("standing", flat=True).get()
        return Status(**standing)

    def summary(self) -> str:
        """What the index holds of it, in a few words."""
        raise NotImplementedError

    def remarks(self) -> list[str]:
        """What a curator should know about it."""
        return self.notes.splitlines()

    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(task__in=self.TASKS, subject=self.pk)

    def reread(self) -> Self:
        if (current := EntryQuerySet(type(self)).filter(pk=self.pk).first()) is None:
            raise GeoPlaceError(f"“{self.name}” has been deleted meanwhile.")
        return current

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

    @property
    def state(self) -> str:
        """One of RECORDING_STATES."""
        raise NotImplementedError

    @property
    def entry(self) -> Any:
        return getattr(self, self._meta.app_label.removesuffix("s"))


def clean_name(name: str) -> str:
    name = " ".join(re.sub("[\x00-\x1f\x7f]", " ", name).encode(errors="replace").decode().split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise GeoPlaceError(f"A name needs 1 to {NAME_LENGTH} characters.", "name")
    return name


def to_geos(boundary: shapely.MultiPolygon) -> MultiPolygon:
    """With outer rings counterclockwise, as GeoJSON wants them (RFC 7946)."""
    parts = shapely.get_parts(shapely.orient_polygons(boundary))
    return MultiPolygon([GEOSGeometry(memoryview(part.wkb)) for part in parts], srid=4326)


def on_disk(recordings: Iterable[AbstractRecording]) -> AbstractContextManager[list[Path]]:
    return storage.on_disk([(recording.file, recording.name) for recording in recordings])
