"""A whole installation as one ZIP: a dump of the database, and every stored file."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from geoplace import __version__
from geoplace.core import storage
from geoplace.foundation import programs
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress
from geoplace.operations.startup import migrate

FORMAT = 1
MANIFEST, DUMP, FILES = "geoplace.json", "database.dump", "files/"
USERS_DATA = ("places.Place", "routes.Route", "queries.Query", "privacy.NoGoArea")


def back_up(path: Path, progress: Progress) -> None:
    """Safe while the site runs. The file appears only when it is complete, and only its owner can read it."""
    if path.exists():
        raise GeoPlaceError(f"{path} exists already. Choose another name.")
    manifest = {
        "format": FORMAT,
        "version": __version__,
        "migrations": sorted(MigrationLoader(connection).applied_migrations),
    }
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".geoplace-") as scratch:
        dump, partial = Path(scratch, DUMP), Path(scratch, "backup")
        progress("Dumping the database", 0)
        _run("pg_dump", "--format=custom", "--compress=lz4", "--exclude-extension=*", f"--file={dump}")
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(MANIFEST, json.dumps(manifest))
            archive.write(dump, DUMP)
            names = list(storage.stored_names(""))
            for number, name in enumerate(names):
                progress("Copying files", number / len(names))
                # A file may have been deleted since the listing.
                with (
                    suppress(FileNotFoundError),
                    default_storage.open(name) as file,
                    archive.open(FILES + name, "w", force_zip64=True) as copy,
                ):
                    shutil.copyfileobj(file, copy)
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.rename(path)


def restore(path: Path, progress: Progress) -> None:
    """Into an empty installation only, so that nothing can be overwritten."""
    if (
        any(apps.get_model(label).objects.exists() for label in USERS_DATA)
        or apps.get_model("auth.User").objects.count() > 1
    ):
        raise GeoPlaceError("This installation holds data. Restore into a new GEOPLACE_HOME or an empty database.")
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(prefix="geoplace-") as scratch:
            manifest = json.loads(archive.read(MANIFEST))
            unknown = set(map(tuple, manifest["migrations"])) - set(MigrationLoader(None).disk_migrations)
            if manifest["format"] > FORMAT or unknown:
                raise GeoPlaceError(f"{path.name} was made by a newer GeoPlace ({manifest['version']}). Upgrade first.")
            dump, names = (
                archive.extract(DUMP, scratch),
                [name for name in archive.namelist() if name.startswith(FILES)],
            )
            for number, name in enumerate(names):
                progress("Copying files", number / len(names))
                default_storage.delete(name.removeprefix(FILES))
                with archive.open(name) as file:
                    default_storage.save(name.removeprefix(FILES), File(file))
            progress("Restoring the database", 0)
            tables = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
            with connection.cursor() as cursor:
                cursor.execute(f"DROP TABLE {', '.join(map(connection.ops.quote_name, tables))} CASCADE")
            _run("pg_restore", "--single-transaction", "--no-owner", "--no-acl", dump)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise GeoPlaceError(f"{path.name} is not a whole GeoPlace backup: {error}") from error
    migrate()


def _run(program: str, *arguments: str) -> None:
    names = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD", "sslmode": "PGSSLMODE"}
    parameters = connection.get_connection_params()
    environment = os.environ | {
        variable: str(parameters[name]) for name, variable in names.items() if parameters.get(name)
    }
    command = [str(programs.bin_folder(programs.SERVERS) / program), f"--dbname={parameters['dbname']}", *arguments]
    if (done := subprocess.run(command, env=environment, capture_output=True, text=True)).returncode:
        raise GeoPlaceError(f"{program} failed: {done.stderr.strip()[-600:]}")
