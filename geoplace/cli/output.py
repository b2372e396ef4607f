"""What commands share: progress bars, and one answer for each input."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress

Found = TypeVar("Found")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input.")


class Position(click.ParamType):
    name = "lat,lon"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[float, float]:
        from geoplace.foundation.geo import parse_position

        try:
            return parse_position(value)
        except GeoPlaceError as error:
            self.fail(str(error), param, ctx)


def say(text: str, *, err: bool = False) -> None:
    """Names come from users, so their control characters must not reach the terminal."""
    click.echo("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text), err=err)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    from tqdm import tqdm

    with tqdm(
        total=1, leave=False, disable=None, delay=0.3, bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    ) as bar:

        def show(stage: str, share: float) -> None:
            bar.set_description_str(stage[:60], refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield show


def answer_each(
    inputs: Sequence[str], as_json: bool, answer: Callable[[Path], Found], describe: Callable[[Found], list[str]]
) -> None:
    """A bad input is reported and the others still run; the exit status is then 1."""
    import msgspec

    failed = False
    for name in inputs:
        try:
            found = answer(Path(name))
        except (GeoPlaceError, OSError) as error:
            failed = True
            if as_json:
                click.echo(json.dumps({"input": name, "status": "error", "message": str(error)}))
            else:
                say(f"Error: {error}", err=True)
            continue
        fields = msgspec.to_builtins(found)
        if as_json:
            click.echo(json.dumps({"input": name} | fields))
        else:
            say(f"{name}: " + "\n  ".join([*describe(found), *fields["notes"]]))
    if failed:
        sys.exit(1)
