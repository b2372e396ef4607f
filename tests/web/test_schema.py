"""schemathesis against a running server, as a curator so that it reaches the writing side too."""

import subprocess
import sys
from pathlib import Path

from tests.programs import Home


def test_the_api_gives_no_server_error(tmp_path, studio):
    home = Home(tmp_path / "home")
    home.run("add-place", "Hall", studio.photo(0), "--at", "36,-20")
    with home.serving(GEOPLACE_REQUESTS_PER_MINUTE="0") as server:
        token = home.run("token", "curator").stdout.strip()
        options = "--checks not_a_server_error --max-examples 25 --seed 1 --phases coverage,fuzzing --no-color"
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.address}api/schema/",
            *options.split(),
        ]
        done = subprocess.run(
            [*command, "-H", f"Authorization: Token {token}"], cwd=tmp_path, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout
