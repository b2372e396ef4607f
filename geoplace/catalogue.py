"""What places and routes have in common."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import shapely
from django.contrib.gis.geos import GEOSGeometry, MultiPolygon
from django.db import models

from geoplace import storage
from geoplace.errors import GeoPlaceError
from geoplace.jobs.models import Job

NAME_LENGTH = 200


class Entry(models.Model):
    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    generated = models.BooleanField(default=False, editable=False, help_text="Rendered by GeoPlace, not filmed.")
    searchable = models.BooleanField(default=False, editable=False)
    notes = models.TextField(blank=True, editable=False, help_text="What was assumed, and what was dropped.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def status(self) -> str:
        if self.job and self.job.status in (*Job.UNFINISHED, Job.Status.FAILED):
            return self.job.status
        return "ready" if self.searchable else "hidden"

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


class Recording(models.Model):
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


def storing(recordings: Sequence[tuple[Recording, Path]]) -> AbstractContextManager[None]:
    for recording, path in recordings:
        recording.name = storage.plain_name(path.name)
    return storage.storing((recording.file, path) for recording, path in recordings)


def on_disk(recordings: Iterable[Recording]) -> AbstractContextManager[list[Path]]:
    return storage.on_disk([(recording.file, recording.name) for recording in recordings])
