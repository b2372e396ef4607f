import secrets
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from geoplace import storage
from geoplace.jobs.models import Job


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
    result = models.JSONField(null=True)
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


def cancel_jobs(instance: Query, **signal: Any) -> None:
    """A job stops at its next report once its row is gone."""
    Job.objects.filter(pk__in=filter(None, [instance.job_id, instance.preview_job_id])).delete()


post_delete.connect(cancel_jobs, Query)
post_delete.connect(storage.delete_files, Query)
