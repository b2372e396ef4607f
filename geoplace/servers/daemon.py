"""A server that outlives the command that started it, found again through its pid file."""

import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from geoplace.foundation.errors import GeoPlaceError

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 60
LISTENS_WITHIN_S = 5
MOST_LAUNCHES = 10
POLL_S = 0.01


@dataclass(frozen=True)
class Daemon:
    program: str
    pid_file: Path
    log_file: Path
    socket: Path
    answers: Callable[[], bool]
    launch: Callable[[], subprocess.Popen[bytes]]

    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self.pid_file.read_text().partition("\n")[0]))
            # After a crash the number may be another process's, which then is younger than the file.
            older = process.create_time() <= self.pid_file.stat().st_mtime + 2
            # In a copy of a running home, it is the original's.
            if older and process.name() == self.program and self.pid_file.parent.samefile(process.cwd()):
                return process
        return None

    def start(self) -> None:
        """Return once the server answers, launching it if need be."""
        deadline, launches = time.monotonic() + START_TIMEOUT_S, 0
        launched: subprocess.Popen[bytes] | None = None
        while not self.answers():
            if self._has_lost_its_socket():
                self.stop()
            gone = (launched is None or launched.poll() is not None) and self.process() is None
            if time.monotonic() > deadline or (gone and launches == MOST_LAUNCHES):
                log = self.log_file.read_text(errors="replace")[-600:].strip()
                raise GeoPlaceError(f"{self.program} did not start. The end of {self.log_file}:\n{log}")
            if gone:
                time.sleep(0.2 * launches)  # a killed server's children take a moment to let go of its memory
                self.pid_file.unlink(missing_ok=True)
                launched, launches = self.launch(), launches + 1
            time.sleep(POLL_S)

    def _has_lost_its_socket(self) -> bool:
        """Systems clean /tmp. The server runs on, but no one can reach it."""
        process = None if self.socket.exists() else self.process()
        return process is not None and time.time() - process.create_time() > LISTENS_WITHIN_S

    def stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)
                deadline = time.monotonic() + STOP_TIMEOUT_S
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(POLL_S)
                with suppress(psutil.TimeoutExpired):
                    process.wait(0)
