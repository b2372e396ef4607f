"""Where an installation keeps its data, and where downloads are shared between installations."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock


def home() -> Path:
    folder = Path(os.environ.get("GEOPLACE_HOME") or platformdirs.user_data_dir("geoplace")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cache() -> Path:
    return platformdirs.user_cache_path("geoplace", ensure_exists=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a private file so that a crash never leaves half of it."""
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    partial.touch(mode=0o600)
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def secret(name: str, length_bytes: int) -> str:
    """A random value, made on first use and kept in the home."""
    path = home() / name
    with FileLock(home() / "secrets.lock"):
        if not path.exists():
            write_whole(path, secrets.token_urlsafe(length_bytes).encode())
    return path.read_text()
