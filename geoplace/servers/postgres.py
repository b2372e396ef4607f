"""The embedded PostgreSQL, with PostGIS and pgvector."""

import os
import pwd
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg2

from geoplace.foundation import folders, programs
from geoplace.foundation.errors import GeoPlaceError
from geoplace.servers import sockets
from geoplace.servers.daemon import Daemon

USER = "geoplace"
DATABASE = "postgres"
SETTINGS = {"listen_addresses": "", "shared_buffers": "256MB", "jit": "off", "max_parallel_workers": "0"}


def daemon() -> Daemon:
    return Daemon(
        "postgres", _data() / "postmaster.pid", _log(), sockets.postgres_folder() / ".s.PGSQL.5432", _answers, _launch
    )


def _data() -> Path:
    return folders.home() / "postgres"


def _log() -> Path:
    return folders.home() / "postgres.log"


def _answers() -> bool:
    try:
        with closing(psycopg2.connect(host=str(sockets.postgres_folder()), port=5432, user=USER, dbname=DATABASE)):
            return True
    except psycopg2.OperationalError:
        return False


def _launch() -> subprocess.Popen[bytes]:
    if not _data().exists():
        _initialise()
    shutil.rmtree(sockets.postgres_folder(), ignore_errors=True)
    _make_own_folder(sockets.postgres_folder())
    settings = SETTINGS | {"unix_socket_directories": str(sockets.postgres_folder())}
    return _run("postgres", _data(), *(f"--{name}={value}" for name, value in settings.items()))


def _initialise() -> None:
    partial = _data().with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    _make_own_folder(partial)
    locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    if _run("initdb", partial, f"--username={USER}", "--auth=trust", *locale).wait():
        raise GeoPlaceError(f"The database could not be created:\n{_log().read_text(errors='replace')[-600:]}")
    partial.rename(_data())


def _run(program: str, data: Path, *arguments: str) -> subprocess.Popen[bytes]:
    identity: dict[str, Any] = {}
    address = str(data)
    if account := _account():
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        # The folder is entered before root is given up, so the account needs no right to the folders above it.
        address = "/proc/self/cwd" if Path("/proc/self").exists() else address
    command = [str(programs.bin_folder(programs.SERVERS) / program), "-D", address, *arguments]
    with _log().open("ab") as log:
        return subprocess.Popen(
            command,
            cwd=data,
            env={"LC_ALL": "C", "PATH": os.defpath},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            text=False,
            start_new_session=True,
            **identity,
        )


def _account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def _make_own_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700)
    if account := _account():
        os.chown(folder, account.pw_uid, account.pw_gid)
