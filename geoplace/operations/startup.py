"""Bring up what a command needs: the servers, Django, and an up-to-date schema."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geoplace.foundation import scratch
from geoplace.foundation.errors import GeoPlaceError
from geoplace.servers import embedded

EXTENSIONS = ("postgis", "vector")

# An embedded server is meant to outlive the object that launched it.
warnings.filterwarnings("ignore", "subprocess .* is still running", ResourceWarning)


def load_django() -> None:
    import django

    scratch.claim()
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
            scratch.sweep()


@contextmanager
def throwaway_installation() -> Iterator[None]:
    """An empty home on embedded servers, whatever the environment names. Enter it before Django is loaded."""
    scratch.claim()
    with tempfile.TemporaryDirectory(prefix="geoplace-") as home:
        for name in ("DATABASE_URL", "REDIS_URL", "GEOPLACE_S3_BUCKET"):
            os.environ.pop(name, None)
        os.environ["GEOPLACE_HOME"] = home
        try:
            with installation():
                yield
        finally:
            tempfile.tempdir = str(Path(home).parent)


def migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from geoplace.core.database import Lock, locked

    with locked(Lock.SCHEMA):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _prepare_database()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _prepare_database() -> None:
    """Only a superuser may add the extensions, so an ordinary role is told what to ask for."""
    from django.db import DatabaseError, connection

    from geoplace.core.database import rows

    needed = []
    for name in EXTENSIONS:
        if not rows("SELECT FROM pg_available_extensions WHERE name = %s", [name]):
            raise GeoPlaceError(f"The database server lacks the extension {name}. Install PostGIS and pgvector on it.")
        statement = f"CREATE EXTENSION IF NOT EXISTS {name};"
        try:
            with connection.cursor() as cursor:
                cursor.execute(statement)
        except DatabaseError:
            needed.append(statement)
    [(database, role, may_create)] = rows(
        "SELECT current_database(), quote_ident(current_user), has_schema_privilege(current_schema, 'CREATE')"
    )
    needed += [f"GRANT ALL ON SCHEMA public TO {role};"] * (not may_create)
    if needed:
        raise GeoPlaceError(
            "\n  ".join([f"Have a superuser run this in the database “{database}”, then try again:", *needed])
        )
