"""Commands that change the catalogue."""

import json
import math
from functools import partial
from pathlib import Path
from typing import Any

import click

from geoplace.cli.adding import add_all
from geoplace.cli.output import Position, json_option, say
from geoplace.foundation.errors import GeoPlaceError

PATH = click.Path(path_type=Path)


@click.command("add-route")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--gps", type=PATH, help="The track file. Default: one beside the footage, or the footage's own GPS.")
@click.option("--name", help="Default: the name of the file or folder.")
@click.option("--join", is_flag=True, help="The paths are consecutive files of one drive.")
@click.option("--offset", "offset_s", type=float, help="Seconds from the track's first fix to the video's start.")
@click.option("--projection", type=click.Choice(["perspective", "equirectangular"]), help="Default: as the file says.")
@click.option(
    "--forward",
    "forward_deg",
    type=click.FloatRange(-360, 360),
    help="360°: degrees right of the centre that lie ahead.",
)
@click.option("--rear-facing/--no-rear-facing", default=None, help="The camera looked backwards.")
def add_route(paths: tuple[Path, ...], gps: Path | None, name: str | None, join: bool, **settings: Any) -> None:
    """Add each video, folder or ZIP as a route."""
    from geoplace.operations.startup import installation

    if not all(math.isfinite(settings[number] or 0) for number in ("offset_s", "forward_deg")):
        raise click.UsageError("--offset and --forward must be numbers.")
    given = {setting: value for setting, value in settings.items() if value is not None}
    with installation():
        from routes import editing

        groups = [paths] if join else [(path,) for path in paths]
        titles = [name or (group[0].resolve().name if group[0].is_dir() else group[0].stem) for group in groups]
        add = partial(editing.add_route, track=gps, **given)
        add_all(editing, [(title, partial(add, title, group)) for group, title in zip(groups, titles, strict=True)])


@click.command("add-place")
@click.argument("name")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--at", type=Position(), help="Where the place is.")
@click.option("--boundary", type=PATH, help="Its outline: GeoJSON, KML or a zipped Shapefile.")
@click.option("--description", default="")
def add_place(
    name: str, paths: tuple[Path, ...], at: tuple[float, float] | None, boundary: Path | None, description: str
) -> None:
    """Add one place from videos, photos, folders or ZIPs."""
    from geoplace.media import boundaries
    from geoplace.operations.startup import installation

    if at and not boundary:
        outline = boundaries.around(*at)
    elif boundary and not at:
        outline = boundaries.read_boundary(boundary)
    else:
        raise click.UsageError("Give either --at or --boundary.")
    with installation():
        from places import editing

        add_all(editing, [(name, partial(editing.add_place, editing.GivenPlace(name, outline, paths, description)))])


@click.command("import-places")
@click.argument("file", type=PATH)
def import_places(file: Path) -> None:
    """Add the places in a CSV with the columns name, lat, lon and media."""
    from geoplace.operations.startup import installation

    with installation():
        from places import editing

        add_all(editing, [(place.name, partial(editing.add_place, place)) for place in editing.read_places(file)])


@click.command("list")
@click.argument("kind", type=click.Choice(["places", "routes"]), required=False)
@json_option
def list_entries(kind: str | None, as_json: bool) -> None:
    """List the places and routes."""
    from geoplace.operations.startup import installation

    with installation():
        for each in [kind.removesuffix("s")] if kind else ["place", "route"]:
            for entry in _model(each).objects.with_status().order_by("pk").iterator():
                state, error = entry.status.state, entry.status.error
                if as_json:
                    click.echo(
                        json.dumps({"kind": each, "id": entry.pk, "name": entry.name, "status": state, "error": error})
                    )
                else:
                    say(f"{each} {entry.pk:<6} {state:8} {entry.name}  {error}".rstrip())


@click.command()
@click.argument("kind", type=click.Choice(["place", "route"]))
@click.argument("names", nargs=-1)
@click.option("--id", "numbers", type=int, multiple=True, help="The number that `list` shows, instead of a name.")
def remove(kind: str, names: tuple[str, ...], numbers: tuple[int, ...]) -> None:
    """Remove places or routes, with GeoPlace's copies of their files."""
    from geoplace.operations.startup import installation

    if not names and not numbers:
        raise click.UsageError("Give a name or an --id.")
    with installation():
        from geoplace.core import edits

        chosen = {}
        for column, value in [*(("name", name) for name in names), *(("pk", number) for number in numbers)]:
            found = list(_model(kind).objects.filter(**{column: value}))
            if len(found) != 1:
                several = f"Several {kind}s are named “{value}”; give one --id of {[entry.pk for entry in found]}."
                raise GeoPlaceError(f"{several if found else f'There is no {kind} “{value}”.'} Nothing was removed.")
            chosen[found[0].pk] = found[0]
        for entry in chosen.values():
            edits.remove(entry)
            say(f"Removed {entry.name}")


@click.command()
@click.argument("username")
@click.option("--new", is_flag=True, help="Replace the token, so that the old one stops working.")
def token(username: str, new: bool) -> None:
    """Print a curator's token for the API."""
    from geoplace.operations.startup import installation

    with installation():
        from geoplace.core.accounts import api_token

        click.echo(api_token(username, replace=new))


def _model(kind: str) -> Any:
    from django.apps import apps

    return apps.get_model(f"{kind}s", kind)
