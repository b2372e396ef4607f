"""The embedded Redis. It saves nothing: the database knows every job, and Redis only carries their numbers."""

import socket
import subprocess
from pathlib import Path

from geoplace.foundation import folders, programs
from geoplace.servers import sockets
from geoplace.servers.daemon import Daemon


def daemon() -> Daemon:
    return Daemon("redis-server", _pid_file(), _log(), sockets.redis_socket(), _answers, _launch)


def _pid_file() -> Path:
    return folders.home() / "redis.pid"


def _log() -> Path:
    return folders.home() / "redis.log"


def _answers() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(sockets.redis_socket())) == 0 and _pid_file().exists()


def _launch() -> subprocess.Popen[bytes]:
    settings = {
        "port": 0,
        "unixsocket": sockets.redis_socket(),
        "unixsocketperm": 700,
        "save": "",
        "pidfile": _pid_file().name,
    }
    arguments = [str(part) for name, value in settings.items() for part in (f"--{name}", value)]
    program = programs.bin_folder(programs.SERVERS) / "redis-server"
    with _log().open("wb") as log:
        return subprocess.Popen(
            [program, *arguments],
            cwd=folders.home(),
            env={"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
