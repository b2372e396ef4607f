"""Temporary files: inside the home, since /tmp is often memory, and gone with their process however it ends."""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from geoplace.foundation import folders


def claim() -> None:
    """Give `tempfile` a folder of this process's own. The process holds a lock on it for as long as it lives."""
    sweep()
    with _turn():
        tempfile.tempdir = tempfile.mkdtemp(dir=_root())
        fcntl.flock(os.open(tempfile.tempdir, os.O_RDONLY), fcntl.LOCK_EX)
    atexit.register(_release, tempfile.tempdir, os.getpid())


def sweep() -> None:
    """Remove what dead processes left."""
    with _turn():
        for folder in _root().iterdir():
            with suppress(BlockingIOError, FileNotFoundError):
                handle = os.open(folder, os.O_RDONLY)
                try:
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)
                finally:
                    os.close(handle)


def _release(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child inherits this call
        shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    (root := folders.home() / "scratch").mkdir(mode=0o700, exist_ok=True)
    return root


def _turn() -> FileLock:
    return FileLock(folders.home() / "scratch.lock")
