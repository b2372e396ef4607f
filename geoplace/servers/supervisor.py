"""Keep the web server, the workers and the embedded servers running until told to stop."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from geoplace.foundation.errors import GeoPlaceError
from geoplace.servers import embedded

CHECK_EVERY_S = 0.5
GRACE_S = 5

logger = logging.getLogger(__name__)


def supervise(roles: Sequence[Sequence[str]], sockets: Sequence[int] = ()) -> None:
    """Run `geoplace child ROLE...` for each role. Returns only by an exception, such as Ctrl-C."""
    children = [_spawn(role, sockets) for role in roles]
    try:
        while True:
            time.sleep(CHECK_EVERY_S)
            try:
                embedded.start()
            except (GeoPlaceError, OSError) as error:
                logger.error("%s", error)
            for number, role in enumerate(roles):
                if (status := children[number].poll()) is not None:
                    logger.warning("“%s” ended with status %d; starting it again", " ".join(role), status)
                    _end(children[number])
                    children[number] = _spawn(role, sockets)
    finally:
        for child in children:
            child.terminate()
        for child in children:
            _end(child)


def end_with_supervisor() -> None:
    """For a child: the supervisor holds its standard input open, so the end of that input is the supervisor's."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _spawn(role: Sequence[str], sockets: Sequence[int]) -> subprocess.Popen[bytes]:
    # -P keeps a folder named `routes` or `places` in the working directory from shadowing ours.
    command = [sys.executable, "-P", "-m", "geoplace", "child", *role]
    return subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=sockets, start_new_session=True)


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_S)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.communicate()
