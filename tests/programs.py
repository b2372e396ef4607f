"""Run GeoPlace as users do: as a program, on a home of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = (sys.executable, "-m", "geoplace")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


@dataclass
class Home:
    path: Path
    command: tuple = COMMAND

    def environment(self, **settings):
        return os.environ | {"GEOPLACE_HOME": str(self.path)} | settings

    def run(self, *arguments, status=0, **settings):
        done = subprocess.run(
            [*self.command, *map(str, arguments)], env=self.environment(**settings), capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def ask(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("GEOPLACE_HOME") == str(self.path) or Path(process.cwd()).is_relative_to(
                    self.path
                ):
                    found.append(process)
        return found

    @contextmanager
    def serving(self, command="serve", *options, **settings):
        environment = self.environment(**settings)
        with subprocess.Popen(
            [*self.command, command, "--port", "0", *options], env=environment, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                address = re.search(r"http://\S+", process.stdout.readline())[0]
                yield Server(self, process, address, process.stdout.readline().split()[-1])
            finally:
                process.send_signal(signal.SIGINT)


@dataclass
class Server:
    home: Home
    process: subprocess.Popen
    address: str
    password: str
