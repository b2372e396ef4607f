"""Where the embedded servers listen. They have no TCP port, and only their owner can reach them."""

import hashlib
import os
import stat
from pathlib import Path

from geoplace.foundation import folders
from geoplace.foundation.errors import GeoPlaceError


def folder() -> Path:
    # Not inside the home: a socket's path ends at about 100 bytes.
    digest = hashlib.sha256(os.fsencode(folders.home())).hexdigest()[:16]
    return Path(f"/tmp/geoplace-{os.geteuid()}-{digest}")


def postgres_folder() -> Path:
    return folder() / "postgres"


def redis_socket() -> Path:
    return folder() / "redis.sock"


def prepare() -> None:
    folder().mkdir(mode=0o700, exist_ok=True)
    found = folder().lstat()
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode):
        raise GeoPlaceError(f"{folder()} belongs to someone else. Remove it, then try again.")
    folder().chmod(0o711)
