"""A whole installation as one ZIP: a dump of the database, every stored file that it needs, and their sums."""

import hashlib
import json
import os
import subprocess
import tempfile
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from geoplace import __version__
from geoplace.core import database, sample_town, storage
from geoplace.core.entries import AbstractRecording
from geoplace.foundation import programs
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress
from geoplace.operations.startup import migrate
from geoplace.queries.models import Query

FORMAT = 1
MANIFEST, DUMP, FILES = "geoplace.json", "database.dump", "files/"
USERS_DATA = ("places.Place", "routes.Route", "queries.Query", "privacy.NoGoArea")
UNOWNED_FOLDERS = (sample_town.FOLDER, "descriptors")
CHUNK_BYTES = 2**20
MOST_TRIES = 3


class RecordingRemovedError(Exception):
    """The dump needs a file that a curator has removed since."""


def back_up(path: Path, progress: Progress) -> list[str]:
    """Safe while the site runs. The file appears only when it is complete, and only its owner can read it.

    Returns what storage has lost. The rest is saved all the same.
    """
    if path.exists():
        raise GeoPlaceError(f"{path} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".geoplace-") as scratch:
        (partial := Path(scratch, "backup")).touch(mode=0o600)
        for _ in range(MOST_TRIES):
            with suppress(RecordingRemovedError):
                lost = _write(partial, Path(scratch, DUMP), progress)
                with partial.open("rb") as written:
                    os.fsync(written.fileno())
                partial.rename(path)
                return lost
    raise GeoPlaceError("Recordings kept being removed while they were being copied. Try again.")


def restore(path: Path, progress: Progress) -> list[str]:
    """Into an empty installation only, so that nothing can be overwritten. Returns what the backup lacks."""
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
            _check_sums(archive, manifest.get("sha256", {}), progress)
            dump = archive.extract(DUMP, scratch)
            _run("pg_restore", "--list", dump)
            names = [name for name in archive.namelist() if name.startswith(FILES)]
            for number, name in enumerate(names):
                progress("Copying files", number / len(names))
                default_storage.delete(name.removeprefix(FILES))
                with archive.open(name) as file:
                    default_storage.save(name.removeprefix(FILES), File(file))
            progress("Restoring the database", 0)
            tables = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
            with connection.cursor() as cursor:
                cursor.execute(f"DROP TABLE {', '.join(map(connection.ops.quote_name, tables))} CASCADE")
            _run(
                "pg_restore",
                f"--dbname={connection.settings_dict['NAME']}",
                "--single-transaction",
                "--no-owner",
                "--no-acl",
                "--no-comments",
                dump,
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise GeoPlaceError(f"{path.name} is not a whole GeoPlace backup: {error}") from error
    migrate()
    # Those that their visitors deleted while the backup was being made.
    Query.objects.filter(upload__in=manifest.get("deleted", [])).delete()
    return manifest.get("lost", [])


def _write(path: Path, dump: Path, progress: Progress) -> list[str]:
    progress("Dumping the database", 0)
    with database.snapshot():
        [(snapshot,)] = database.rows("SELECT pg_export_snapshot()")
        compression = "lz4" if _server_version() >= 16 else "1"
        # Naming the built-in extension leaves out the others, which only a superuser could restore.
        _run(
            "pg_dump",
            "-Fc",
            f"--compress={compression}",
            "--extension=plpgsql",
            f"--snapshot={snapshot}",
            f"--file={dump}",
        )
        migrations = sorted(MigrationLoader(connection).applied_migrations)
        owners = {
            getattr(row, column).name: (row, column)
            for model, column in storage.file_columns()
            for row in model.objects.exclude(**{column: ""}).defer(*["answer"] * (model is Query))
        }
    names = [*owners, *(name for folder in UNOWNED_FOLDERS for name in storage.stored_names(folder))]
    sums, lost, deleted = {}, [], []
    with zipfile.ZipFile(path, "w") as archive:
        with dump.open("rb") as file:
            sums[DUMP] = _copy(file, archive, DUMP)
        for number, name in enumerate(names):
            progress("Copying files", number / len(names))
            with suppress(FileNotFoundError), closing(storage.open_stream(name)) as file:
                sums[FILES + name] = _copy(file, archive, FILES + name)
        for name, (row, column) in owners.items():
            if fault := _fault(row, column, sums.get(FILES + name)):
                lost.append(f"{fault} ({name})")
            elif FILES + name not in sums:
                deleted.append(name)
        manifest = {"format": FORMAT, "version": __version__, "migrations": migrations}
        archive.writestr(MANIFEST, json.dumps(manifest | {"sha256": sums, "lost": lost, "deleted": deleted}))
    return lost


def _fault(row: Any, column: str, digest: str | None) -> str | None:
    """What is wrong with a row's file, which has this digest, or none if it was not there."""
    is_recording = isinstance(row, AbstractRecording)
    if digest and (not is_recording or digest == row.sha256):
        return None
    if not type(row).objects.filter(pk=row.pk).exists():
        if is_recording:
            raise RecordingRemovedError
        return None
    label = (
        f"{row.name} of “{row.entry}”" if is_recording else f"The {column} of the {row._meta.verbose_name} {row.name}"
    )
    return f"{label} is {'damaged in' if digest else 'missing from'} storage"


def _copy(file: IO[bytes], archive: zipfile.ZipFile, name: str) -> str:
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as copy:
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
            copy.write(chunk)
    return digest.hexdigest()


def _check_sums(archive: zipfile.ZipFile, sums: dict[str, str], progress: Progress) -> None:
    """Reading also checks the ZIP's own CRCs, which are all that a backup from before 0.3.0 has."""
    names = sorted({DUMP, *sums, *archive.namelist()})
    for number, name in enumerate(names):
        progress("Checking the backup", number / len(names))
        with archive.open(name) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        if sums.get(name, digest) != digest:
            raise ValueError(f"{name} differs from its sum")


def _server_version() -> int:
    return int(database.rows("SHOW server_version_num")[0][0]) // 10_000


def _run(program: str, *arguments: str) -> None:
    """Of the server's own version: an older program refuses it, and a newer one writes what it cannot read."""
    names = {
        "dbname": "PGDATABASE",
        "host": "PGHOST",
        "port": "PGPORT",
        "user": "PGUSER",
        "password": "PGPASSWORD",
        "sslmode": "PGSSLMODE",
    }
    parameters = connection.get_connection_params()
    environment = os.environ | {
        variable: str(parameters[name]) for name, variable in names.items() if parameters.get(name)
    }
    wanted = f"postgresql {_server_version()}.*"
    folder = programs.bin_folder(programs.SERVERS if wanted in programs.SERVERS else (wanted,))
    if (
        done := subprocess.run([folder / program, *arguments], env=environment, capture_output=True, text=True)
    ).returncode:
        raise GeoPlaceError(f"{program} failed: {done.stderr.strip()[-600:]}")
