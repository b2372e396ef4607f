"""Bring up what a command needs: the servers, Django, and an up-to-date schema."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from geoplace.foundation.errors import GeoPlaceError
from geoplace.servers import embedded

# An embedded server is meant to outlive the object that launched it.
warnings.filterwarnings("ignore", "subprocess .* is still running", ResourceWarning)


def load_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "geoplace.settings"
    django.setup()


@contextmanager
def installation(*, with_redis: bool = False) -> Iterator[None]:
    with embedded.servers(with_redis=with_redis):
        load_django()
        from django.db import OperationalError, connections

        try:
            migrate()
            yield
        except OperationalError as error:
            raise GeoPlaceError(f"The database failed: {error}") from error
        finally:
            connections.close_all()


@contextmanager
def throwaway_installation() -> Iterator[None]:
    """An empty home on embedded servers, whatever the environment names. Enter it before Django is loaded."""
    with tempfile.TemporaryDirectory(prefix="geoplace-") as home:
        for name in ("DATABASE_URL", "REDIS_URL", "GEOPLACE_S3_BUCKET"):
            os.environ.pop(name, None)
        os.environ["GEOPLACE_HOME"] = home
        with installation():
            yield


def migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from geoplace.core.database import Lock, locked

    with locked(Lock.SCHEMA):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
