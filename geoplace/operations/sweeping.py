"""The one sweep: it removes what has expired, and whatever no row owns."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from geoplace.core import database, storage
from geoplace.core.uploads.models import KeptFile
from geoplace.foundation import scratch
from geoplace.queries.models import Query

UNMARKED_QUERY_AGE = timedelta(days=1)


def sweep() -> None:
    Query.objects.exclude(pk__in=Query.unexpired().values("pk")).delete()
    KeptFile.expired().delete()
    scratch.sweep()
    remove_strays()


def remove_strays() -> None:
    """A process killed between storing a file and saving its row, or the reverse, leaves the file behind."""
    mark, folders = storage.database_mark(), {model._meta.app_label for model, _ in storage.file_columns()}
    strays = {name for folder in folders for name in storage.stored_names(folder)} - _owned()
    strays = {name for name in strays if name.partition("/")[2].startswith(mark) or _is_an_old_upload(name)}
    with transaction.atomic():
        if strays and database.rows("SELECT pg_try_advisory_xact_lock(%s, 0)", [int(database.Lock.STORAGE)])[0][0]:
            for name in strays - _owned():
                default_storage.delete(name)


def _owned() -> set[str]:
    return {name for model, column in storage.file_columns() for name in model.objects.values_list(column, flat=True)}


def _is_an_old_upload(name: str) -> bool:
    """Visitors are promised that their uploads go, also those from before a restore, which bear another mark."""
    try:
        return (
            name.startswith("queries/")
            and default_storage.get_modified_time(name) < timezone.now() - UNMARKED_QUERY_AGE
        )
    except FileNotFoundError:
        return False
