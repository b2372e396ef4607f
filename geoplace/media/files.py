"""What kind of file a path is, and which files a folder or a ZIP holds."""

import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TypeVar

from bs4 import UnicodeDammit
from natsort import natsorted, ns

from geoplace.foundation import limits
from geoplace.foundation.errors import GeoPlaceError

SUFFIXES = {
    "video": ".mp4 .m4v .mov .mkv .webm .avi .ts .mts .m2ts .3gp .360 .insv",
    "photo": ".jpg .jpeg .jfif .png .webp .heic .heif .insp",
    "track": ".gpx .nmea .nma .fit .kml .kmz .geojson .csv .tsv .log .txt .json",
    "archive": ".zip",
}
KINDS = {suffix: kind for kind, suffixes in SUFFIXES.items() for suffix in suffixes.split()}
Name = TypeVar("Name", str, Path)
Opened = TypeVar("Opened")
MOST_NAMED = 10
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}


def kind_of(path: PurePath) -> str | None:
    return KINDS.get(path.suffix.lower())


def of_kind(paths: Iterable[Path], *kinds: str) -> list[Path]:
    return [path for path in paths if kind_of(path) in kinds]


def require_file(path: Path) -> None:
    if not path.exists():
        raise GeoPlaceError(f"{path} does not exist.")
    if not path.is_file():
        raise GeoPlaceError(f"{path} is not a file.")
    if not path.stat().st_size:
        raise GeoPlaceError(f"{path.name} is empty.")


def readable(paths: Iterable[Path], read: Callable[[Path], Opened]) -> tuple[list[Opened], list[str]]:
    """What opens, and a note on each file that does not. It is an error if none does."""
    opened, errors = [], []
    for path in paths:
        try:
            opened.append(read(path))
        except GeoPlaceError as error:
            errors.append(error)
    if errors and not opened:
        raise errors[0]
    return opened, list(map(left_out, errors))


def left_out(error: GeoPlaceError) -> str:
    return f"{error} It was left out."


def unused_note(found: Iterable[Path], used: Collection[Path]) -> list[str]:
    """No file is passed over in silence."""
    names = [path.name for path in sorted(set(found) - set(used))]
    more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
    return [f"Not used: {', '.join(names[:MOST_NAMED])}{more}."] if names else []


def read_bytes(path: Path) -> bytes:
    require_file(path)
    if path.stat().st_size > limits.TEXT_BYTES:
        raise GeoPlaceError(f"{path.name} is over the limit of {limits.TEXT_BYTES >> 20} MB for this kind of file.")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """By its byte-order mark; else as UTF-8; else as Windows-1252, which is what Excel saves."""
    return UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def natural_order(paths: Iterable[Name]) -> list[Name]:
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def inside(folder: Path) -> list[Path]:
    """The files in and below a folder, without the clutter that operating systems add."""
    return natural_order(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith(".") or part.lower() in CLUTTER for part in path.relative_to(folder).parts)
    )


@contextmanager
def gathered(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """The files that `paths` stand for, with folders and ZIPs opened. They last as long as the block."""
    with tempfile.TemporaryDirectory(prefix="geoplace-") as scratch:
        found: list[Path] = []
        for number, path in enumerate(paths):
            if kind_of(path) == "archive" and not path.is_dir():
                path = unzip(path, Path(scratch, str(number)))
            if path.is_dir():
                found += inside(path)
            else:
                require_file(path)
                found.append(path)
        yield found


def unzip(path: Path, folder: Path, most_bytes: int = limits.ZIP_BYTES) -> Path:
    require_file(path)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not stat.S_ISLNK(member.external_attr >> 16)]
            if len(members) > limits.ZIP_FILES:
                raise GeoPlaceError(f"{path.name} holds over {limits.ZIP_FILES:,} files.")
            allowed = min(most_bytes, max(limits.ZIP_RATIO * path.stat().st_size, 2**23))
            if sum(member.file_size for member in members) > allowed:
                raise GeoPlaceError(f"{path.name} would unpack to over {allowed >> 20:,} MB, the limit for it.")
            # `extractall` keeps names inside the folder, and stops each file at its declared size.
            archive.extractall(folder, members)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise GeoPlaceError(
            f"{path.name} could not be unpacked: {getattr(error, 'strerror', None) or error}."
        ) from error
    return folder
