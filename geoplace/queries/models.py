import secrets
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from geoplace.core import storage
from geoplace.core.jobs.models import Job
from geoplace.queries.answer import PhotoAnswer
from geoplace.queries.disclosure import disclose
from geoplace.queries.results import Result
from routes.answer import RouteAnswer


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Query(models.Model):
    """An upload shows where someone has been, so its unguessable token is the only way to it."""

    class Kind(models.TextChoices):
        PHOTO = "photo"
        VIDEO = "video"

    class Method(models.TextChoices):
        AUTO = "auto"
        THI = "thi"
        BOOSTED = "boosted"

    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=255)
    upload = models.FileField(upload_to=storage.random_name)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    method = models.CharField(max_length=10, choices=Method, default=Method.AUTO)
    near = models.JSONField(null=True)
    preview = models.FileField(upload_to=storage.random_name, blank=True)
    preview_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    answer = models.JSONField(null=True, help_text="Whole. Show only its `result`.")
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        verbose_name_plural = "queries"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('map')}#result={self.token}"

    @classmethod
    def unexpired(cls) -> models.QuerySet["Query"]:
        oldest = timezone.now() - timedelta(days=settings.KEEP_DAYS)
        return cls.objects.filter(created__gt=oldest) if settings.KEEP_DAYS else cls.objects.all()

    @property
    def expires(self) -> datetime | None:
        return self.created + timedelta(days=settings.KEEP_DAYS) if settings.KEEP_DAYS else None

    @cached_property
    def result(self) -> Result | None:
        if self.answer is None:
            return None
        if self.kind == self.Kind.VIDEO:
            return disclose(msgspec.convert(self.answer, RouteAnswer))
        return disclose(msgspec.convert(self.answer, PhotoAnswer))

    @property
    def shows_preview(self) -> bool:
        """Only a located video gets one, so it would give away a track that is hidden."""
        return self.kind == self.Kind.PHOTO or (self.result is not None and self.result.status == "found")


class Evidence(models.Model):
    """A copy of a reference picture that a query's answer rests on."""

    class Kind(models.TextChoices):
        VIEW = "view"
        FRAME = "frame"

    query = models.ForeignKey(Query, models.CASCADE, related_name="evidence", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    number = models.BigIntegerField(help_text="That of the original, which may be gone.")
    image = models.BinaryField(help_text="JPEG.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["query", "kind", "number"], name="evidence_numbers"),)

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"


def cancel_jobs(instance: Query, **signal: Any) -> None:
    """A job stops at its next report once its row is gone."""
    Job.objects.filter(pk__in=filter(None, [instance.job_id, instance.preview_job_id])).delete()


post_delete.connect(cancel_jobs, Query)
post_delete.connect(storage.delete_files, Query)
