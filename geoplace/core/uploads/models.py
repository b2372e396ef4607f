from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.signals import post_delete
from django.utils import timezone

from geoplace.core import storage

KEPT_FOR = timedelta(days=1)


class KeptFile(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    file = models.FileField(upload_to=storage.random_name)
    name = models.CharField(max_length=255)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def expired(cls) -> models.QuerySet["KeptFile"]:
        return cls.objects.filter(created__lt=timezone.now() - KEPT_FOR)


post_delete.connect(storage.delete_files, KeptFile)
