import secrets

from django.db import models
from django.db.models.signals import post_delete

from geoplace import storage
from geoplace.jobs.models import Job


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Query(models.Model):
    """An upload shows where someone has been, so its unguessable token is the only way to it."""

    class Kind(models.TextChoices):
        PHOTO = "photo"
        VIDEO = "video"

    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=255)
    upload = models.FileField(upload_to=storage.random_name)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.JSONField(null=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        verbose_name_plural = "queries"

    def __str__(self) -> str:
        return self.name


post_delete.connect(storage.delete_files, Query)
