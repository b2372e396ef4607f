"""Users' files in Django's storage, which may be a folder or S3. Their names are data, never paths."""

import hashlib
import posixpath
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from django.apps import apps
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import models, transaction
from django.db.models.fields.files import FieldFile

from geoplace.core import database
from geoplace.foundation.errors import GeoPlaceError

NAME_BYTES = 200


def random_name(instance: models.Model, filename: str) -> str:
    return f"{instance._meta.app_label}/{database_mark()}{secrets.token_hex(12)}"


def database_mark() -> str:
    """It starts the name of each file that this database stores, so that another, on the same storage, leaves it be."""
    sql = (
        "SELECT left(md5(concat(tableoid, extract(epoch FROM applied))), 8) FROM django_migrations ORDER BY id LIMIT 1"
    )
    return database.rows(sql)[0][0]


def plain_name(name: str) -> str:
    """A file name that is safe as one part of a path and as text, and keeps its suffix."""
    name = re.sub(r"[\x00-\x1f/\\]", "_", name).encode(errors="replace").decode().lstrip(".") or "file"
    suffix = PurePosixPath(name).suffix[:12]
    return name.removesuffix(suffix).encode()[:NAME_BYTES].decode(errors="ignore") + suffix


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def storing(files: Iterable[tuple[FieldFile, Path]]) -> Iterator[None]:
    """Copy files into storage for a transaction that saves their rows. A copy that gets no row goes again."""
    stored = []
    try:
        with transaction.atomic():
            # The sweep waits for this, so that it takes no file whose row is still to come.
            database.rows("SELECT pg_advisory_xact_lock_shared(%s, 0)", [int(database.Lock.STORAGE)])
            for field, path in files:
                with path.open("rb") as file:
                    # Named first, so that the part written to a full disk is removed too.
                    field.name = random_name(field.instance, path.name)
                    stored.append(field)
                    field.storage.save(field.name, File(file))
            yield
    except Exception:
        # Not on Ctrl-C, which can come just after the commit. The sweep sees to that case.
        for field in stored:
            field.delete(save=False)
        raise
    for field in stored:
        if field.instance.pk is None:
            field.delete(save=False)


def open_stream(name: str, start: int = 0, stop: int | None = None) -> IO[bytes]:
    """A stored file from `start` on. Django's S3 files would be downloaded whole first."""
    if isinstance(default_storage, FileSystemStorage):
        file = open(default_storage.path(name), "rb")  # noqa: SIM115
        file.seek(start)
        return file
    bucket = default_storage.bucket  # type: ignore[attr-defined]
    try:
        return bucket.Object(name).get(Range=f"bytes={start}-{stop - 1 if stop else ''}")["Body"]
    except bucket.meta.client.exceptions.NoSuchKey as error:
        raise FileNotFoundError(name) from error


@contextmanager
def on_disk(files: list[tuple[FieldFile, str]]) -> Iterator[list[Path]]:
    """Stored files as local paths under the given names, for as long as the block lasts."""
    with TemporaryDirectory(prefix="geoplace-") as scratch:
        paths = []
        for number, (field, name) in enumerate(files):
            path = Path(scratch, str(number), plain_name(name))
            path.parent.mkdir()
            try:
                with closing(open_stream(str(field.name))) as stream:
                    if isinstance(field.storage, FileSystemStorage):
                        path.symlink_to(field.path)
                    else:
                        with path.open("wb") as copy:
                            shutil.copyfileobj(stream, copy)
            except FileNotFoundError:
                raise GeoPlaceError(f"The stored copy of {name} is missing.") from None
            paths.append(path)
        yield paths


@contextmanager
def received(uploads: list[Any]) -> Iterator[list[Path]]:
    """Uploaded files as local paths under their own names, for the same readers as the command line uses."""
    with TemporaryDirectory(prefix="geoplace-") as scratch:
        paths = []
        for number, upload in enumerate(filter(None, uploads)):
            path = Path(scratch, str(number), plain_name(upload.name))
            path.parent.mkdir()
            if hasattr(upload, "temporary_file_path"):
                path.symlink_to(upload.temporary_file_path())
            else:
                with path.open("wb") as copy:
                    copy.writelines(upload.chunks())
            paths.append(path)
        yield paths


def file_columns() -> list[tuple[Any, str]]:
    """Each model and column that owns stored files."""
    columns = ((model, field) for model in apps.get_models() for field in model._meta.fields)
    return [(model, field.name) for model, field in columns if isinstance(field, models.FileField)]


def stored_names(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (posixpath.join(folder, name) for name in files)
        for name in folders:
            yield from stored_names(posixpath.join(folder, name))


def delete_files(instance: models.Model, **signal: Any) -> None:
    """A `post_delete` receiver: a row's files go with it, once that is certain."""
    for field in instance._meta.fields:
        if isinstance(field, models.FileField) and (file := getattr(instance, field.name)):
            transaction.on_commit(lambda file=file: file.storage.delete(file.name), robust=True)  # type: ignore[misc]
