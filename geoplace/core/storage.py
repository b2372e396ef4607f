"""Users' files in Django's storage, which may be a folder or S3. Their names are data, never paths."""

import hashlib
import posixpath
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import models, transaction
from django.db.models.fields.files import FieldFile

NAME_BYTES = 200


def random_name(instance: models.Model, filename: str) -> str:
    return f"{instance._meta.app_label}/{secrets.token_hex(16)}"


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
    """Copy files into storage for a transaction that saves their rows. If it fails, the copies go again."""
    stored = []
    try:
        for field, path in files:
            with path.open("rb") as file:
                # Named first, so that the part written to a full disk is removed too.
                field.name = random_name(field.instance, path.name)
                stored.append(field)
                field.storage.save(field.name, File(file))
        with transaction.atomic():
            yield
    except BaseException:
        for field in stored:
            field.delete(save=False)
        raise


@contextmanager
def on_disk(files: list[tuple[FieldFile, str]]) -> Iterator[list[Path]]:
    """Stored files as local paths under the given names, for as long as the block lasts."""
    with TemporaryDirectory(prefix="geoplace-") as scratch:
        paths = []
        for number, (field, name) in enumerate(files):
            path = Path(scratch, str(number), plain_name(name))
            path.parent.mkdir()
            if isinstance(field.storage, FileSystemStorage):
                path.symlink_to(field.path)
            else:
                with field.open("rb"), path.open("wb") as copy:
                    shutil.copyfileobj(field, copy)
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
                path.write_bytes(b"".join(upload.chunks()))
            paths.append(path)
        yield paths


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
