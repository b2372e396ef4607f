"""Forget uploads when their time is up."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from geoplace.core import storage
from geoplace.queries.models import Query

# Long enough for any upload that is being stored to get its row.
STRAY_AGE = timedelta(days=1)


def forget_expired() -> None:
    Query.objects.exclude(pk__in=Query.unexpired().values("pk")).delete()
    # A process killed between storing a file and saving its row leaves the file behind.
    owned = {name for names in Query.objects.values_list("upload", "preview") for name in names}
    for name in storage.stored_names("queries"):
        if name not in owned and default_storage.get_modified_time(name) < timezone.now() - STRAY_AGE:
            default_storage.delete(name)
