"""The `geoplace` command. Commands import what they need when they run, so that `--help` answers at once."""

import logging
import signal
import sys

import click

from geoplace import __version__
from geoplace.cli import asking, curating, operating, serving
from geoplace.foundation.errors import GeoPlaceError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def geoplace() -> None:
    """A photo in, its place on the map; a video in, its route.

    Data is kept in GEOPLACE_HOME (default: your user data folder).
    """


for module in (serving, curating, asking, operating):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            geoplace.add_command(command)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geoplace").setLevel(logging.INFO)
    # Being terminated, or losing the terminal, must stop the embedded servers as Ctrl-C does.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        geoplace(prog_name="geoplace")
    except (GeoPlaceError, OSError) as error:
        sys.exit(f"Error: {error}")
