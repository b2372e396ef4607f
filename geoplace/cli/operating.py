"""Commands for whoever runs the installation."""

import sys
from pathlib import Path

import click

from geoplace.cli.output import progress_bar, say


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save the whole installation in one file."""
    from geoplace.operations.startup import installation

    with installation(), progress_bar() as progress:
        from geoplace.operations.backup import back_up

        lost = back_up(file.absolute(), progress)
    say(f"Saved {file} ({file.stat().st_size / 2**20:,.1f} MB). It holds uploads and accounts: keep it private.")
    if lost:
        say(
            "\n  ".join(["Error: The backup is not whole. Replace or remove these, then make another:", *lost]),
            err=True,
        )
        sys.exit(1)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into an empty installation."""
    from geoplace.operations.startup import installation

    with installation(), progress_bar() as progress:
        from geoplace.operations import backup

        lost = backup.restore(file, progress)
    say("\n  ".join([f"Restored {file}" + (", but for what was lost before it was made:" if lost else "."), *lost]))


@click.command()
def doctor() -> None:
    """Say what is wrong with the installation."""
    from geoplace.foundation import folders
    from geoplace.operations.startup import installation

    say(f"home      {folders.home()}")
    with installation(with_redis=True):
        from geoplace.core.jobs.models import Job
        from geoplace.operations import health
        from geoplace.vision.dinov2 import model_files

        faults = health.faults(with_causes=True)
        for name, fault in faults.items():
            say(f"{name:10}{fault or 'ok'}")
        say(f"model     {model_files()[0]}")
        say(f"jobs      {Job.objects.filter(status__in=Job.UNFINISHED).count()} unfinished")
        for job in Job.objects.filter(status=Job.Status.FAILED, queue=Job.Queue.INDEXING).order_by("-pk")[:5]:
            say(f"          {job.finished:%Y-%m-%d %H:%M} {job} failed: {job.error}")
    # Having no server up is no fault of the installation.
    sys.exit(any(fault for name, fault in faults.items() if name != "workers"))


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django command, such as changepassword."""
    from django.core.management import execute_from_command_line

    from geoplace.operations.startup import installation

    with installation(with_redis=True):
        execute_from_command_line(["geoplace manage", *arguments])
