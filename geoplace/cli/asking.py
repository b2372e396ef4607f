"""Commands that answer a question about a file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geoplace.cli.output import Position, answer_each, json_option, progress_bar

if TYPE_CHECKING:
    from geoplace.queries.results import Lead, OnRoute, PhotoResult, TrackPoint, VideoResult


def _position(spot: "TrackPoint | OnRoute") -> str:
    return f"{spot.lat:.5f},{spot.lon:.5f} (±{spot.error_m} m, heading {spot.heading_deg}°)"


def _lead_line(lead: "Lead") -> str:
    when = "" if lead.t is None else f", at {lead.t:.0f} s"
    where = f"{lead.place or lead.route} at {lead.lat:.5f},{lead.lon:.5f}"
    return f"unconfirmed lead: {where}{when} (confidence {lead.confidence:.2f})"


@click.command()
@click.argument("videos", nargs=-1, required=True)
@json_option
@click.option("--near", type=Position(), help="Favour routes near here. It plays no part in thi.")
@click.option(
    "--method", type=click.Choice(["auto", "thi"]), default="auto", help="thi: by skyline alone, with no model."
)
def locate(videos: tuple[str, ...], as_json: bool, near: tuple[float, float] | None, method: str) -> None:
    """Find the route of each video, from its pictures alone."""
    from geoplace.foundation.vicinity import Vicinity
    from geoplace.operations.startup import installation

    def describe(result: "VideoResult") -> list[str]:
        if not result.track:
            return ["not found on any known route", *map(_lead_line, result.leads)]
        first, last = result.track[0], result.track[-1]
        return [
            f"{result.distance_m} m, from {_position(first)} to {_position(last)}",
            *(
                f"{s.start_t:.0f} to {s.end_t:.0f} s: {s.route}, {s.view} view (confidence {s.confidence:.2f})"
                for s in result.segments
            ),
            *(f"passes {passed.place} at {passed.t:.0f} s" for passed in result.places),
            *map(_lead_line, result.leads),
        ]

    with installation():
        from geoplace.queries.answering import video_result

        def answer(path: Path) -> "VideoResult":
            with progress_bar() as progress:
                return video_result(path, progress, method=method, near=near and Vicinity(*near))

        answer_each(videos, as_json, answer, describe)


@click.command()
@click.argument("photos", nargs=-1, required=True)
@json_option
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="How many candidates to list.")
@click.option("--near", type=Position(), help="Favour places and routes near here. Default: the photo's own position.")
@click.option(
    "--method", type=click.Choice(["auto", "boosted"]), default="auto", help="boosted: with no learned model."
)
def recognize(photos: tuple[str, ...], as_json: bool, top: int, near: tuple[float, float] | None, method: str) -> None:
    """Name the place in each photo."""
    from geoplace.foundation.vicinity import Vicinity
    from geoplace.operations.startup import installation

    def describe(result: "PhotoResult") -> list[str]:
        found = " and ".join(f"{p.place} (confidence {p.confidence:.2f})" for p in result.places) or "not found"
        if spot := result.on_route:
            found = f"located on {spot.route} at {_position(spot)} (confidence {spot.confidence:.2f})"
        return [
            found,
            *map(_lead_line, result.leads),
            *(f"{candidate.score:.2f}  {candidate.place}" for candidate in result.candidates),
        ]

    with installation():
        from geoplace.queries.answering import photo_result

        vicinity = near and Vicinity(*near)
        answer_each(photos, as_json, lambda path: photo_result(path, top=top, near=vicinity, method=method), describe)


@click.command()
@click.argument("files", nargs=-1, required=True)
@json_option
def inspect(files: tuple[str, ...], as_json: bool) -> None:
    """Show what is read from a video, photo, track or boundary."""
    from geoplace.media import inspection

    def describe(result: dict[str, Any]) -> list[str]:
        lines = [result["kind"]]
        if "width" in result:
            lines[0] += f", {result['width']} × {result['height']}, {result['projection']}"
        if "duration_s" in result:
            lines[0] += f", {result['duration_s']:.1f} s in {result['frames']} frames"
        if "extent" in result:
            return [f"boundary, {result['parts']} parts, {result['holes']} holes, within {result['extent']}"]
        if not (gps := result["gps"]):
            return [*lines, "no GPS"]
        ends = (
            f"{end}: {gps[end]['lat']},{gps[end]['lon']} at {gps[end]['time'] or 'no time'}"
            for end in ("first", "last")
        )
        return [*lines, f"{gps['fixes']} GPS fixes", *ends]

    answer_each(files, as_json, lambda path: {"status": "ok"} | inspection.inspect(path), describe)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
@click.option("--method", type=click.Choice(["auto", "thi", "boosted"]), default="auto")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Default: evaluation.png here.")
def evaluate(folder: Path, as_json: bool, method: str, plot: Path | None) -> None:
    """Measure accuracy on your own footage, in a catalogue of its own."""
    from geoplace.operations.startup import throwaway_installation

    if plot is None and Path("evaluation.png").exists():
        raise click.UsageError("evaluation.png is here already. Name the plot with --plot.")
    plot = plot or Path("evaluation.png")
    with throwaway_installation(), progress_bar() as progress:
        from geoplace.operations import evaluation

        result = evaluation.evaluate(folder, method, progress)
    lines = (f"{name:15}{value}" for name, value in result.figures.items())
    click.echo(json.dumps(result.figures) if as_json else "\n".join([*lines, f"{'plot':15}{plot}"]))
    evaluation.plot(result, folder.resolve().name.replace("$", r"\$"), plot)
