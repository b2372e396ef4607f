"""What is wrong with the installation, for `geoplace doctor` and `/health/`."""

import logging
import secrets
import shutil
import tempfile
from collections.abc import Callable

import django_rq
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from geoplace.core import database
from geoplace.core.jobs import worker
from geoplace.core.jobs.models import Job
from geoplace.foundation import folders

LEAST_FREE_BYTES = 200 * 2**20

logger = logging.getLogger(__name__)


def check_database() -> str | None:
    found = {name for (name,) in database.rows("SELECT extname FROM pg_extension")}
    return f"the extension {min(missing)} is missing" if (missing := {"postgis", "vector"} - found) else None


def check_redis() -> str | None:
    django_rq.get_connection("queries").ping()
    return None


def check_storage() -> str | None:
    default_storage.delete(default_storage.save(f"health-{secrets.token_hex(8)}", ContentFile(b"?")))
    return None


def check_disk() -> str | None:
    free = min(shutil.disk_usage(folder).free for folder in (folders.home(), tempfile.gettempdir()))
    return f"only {free >> 20} MB are free" if free < LEAST_FREE_BYTES else None


def check_workers() -> str | None:
    idle = [queue for queue in Job.Queue.values if not worker.is_served(queue)]
    return f"none is running for {', '.join(idle)}; start `geoplace serve` or `geoplace worker`" if idle else None


CHECKS: dict[str, Callable[[], str | None]] = {
    "database": check_database,
    "redis": check_redis,
    "storage": check_storage,
    "disk": check_disk,
    "workers": check_workers,
}


def faults(*, with_causes: bool) -> dict[str, str | None]:
    """Each part's fault, or None. Causes can name hosts and paths, so the public address leaves them out."""
    found = {}
    for name, check in CHECKS.items():
        try:
            found[name] = check()
        except Exception as error:
            found[name] = f"it cannot be used: {str(error).strip()}" if with_causes else "it cannot be used"
    return found
