"""Run a batch of additions to its end, and say truly what became of each."""

import sys
from collections.abc import Callable, Sequence
from itertools import compress
from types import ModuleType
from typing import TYPE_CHECKING

import click

from geoplace.cli.output import progress_bar, say
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress

if TYPE_CHECKING:
    from geoplace.core.edits import Edit

OPTIONS = {"track": "--gps", "offset_s": "--offset"}


def add_all(editing: ModuleType, additions: Sequence[tuple[str, Callable[[], "Edit"]]]) -> None:
    """What fails or is interrupted is taken back, and the others stay. `editing` is that of places or of routes."""
    from geoplace.core.database import catalogue_transaction
    from geoplace.core.jobs import runner
    from geoplace.operations.sweeping import remove_strays

    edits: list[Edit] = []
    faults, interrupted = [], False
    with progress_bar() as progress:
        try:
            with runner.in_this_process(progress) as jobs:
                for number, (title, add) in enumerate(additions):
                    progress(f"Reading {title}", number / len(additions))
                    try:
                        edits.append(add())
                    except (GeoPlaceError, OSError) as error:
                        option = OPTIONS.get(getattr(error, "field", ""))
                        faults.append(f"{title}: {error}" + f" ({option})" * bool(option))
            for edit in edits:
                _finish(edit, progress)
            own = {edit.entry.pk for edit in edits}
            faults += [f"{job}: {job.error}" for job in jobs if job.error and job.subject not in own]
        except KeyboardInterrupt:
            interrupted = True
        # In one step, so that no worker finishes a change between the verdict and its undoing.
        with runner.held_back(), catalogue_transaction():
            failures = [_failure(editing, edit) for edit in edits]
            for edit in compress(edits, failures):
                editing.abandon(edit)
        for edit in filter(_exists, edits):
            _finish(edit, progress, until_searchable=interrupted)
    for edit, earlier in zip(edits, failures, strict=True):
        if failure := earlier or _failure(editing, edit):
            faults.append(f"{edit.entry.name}: {failure}")
        if not failure or (_exists(edit) and edit.entry.recordings.filter(pk__in=edit.recordings).exists()):
            _report(edit)
    remove_strays()
    for fault in faults:
        say(f"Error: {fault}", err=True)
    if interrupted:
        raise click.Abort
    if faults:
        sys.exit(1)


def _finish(edit: "Edit", progress: Progress, *, until_searchable: bool = False) -> None:
    """A running server's worker may have taken a job, and then also holds the one that follows it."""
    from geoplace.core.jobs import runner

    with runner.held_back():
        while _exists(edit) and (status := edit.entry.status).job and not status.error:
            if until_searchable and edit.entry.reread().searchable:
                return
            runner.run(status.job, progress, wait=True)


def _failure(editing: ModuleType, edit: "Edit") -> str:
    if not _exists(edit):
        return "it was deleted meanwhile"
    status = edit.entry.status
    if not edit.queued or not status.job:
        return ""
    return status.error or ("" if editing.is_nearly_done(edit) else "interrupted, and taken back")


def _exists(edit: "Edit") -> bool:
    return type(edit.entry).objects.filter(pk=edit.entry.pk).exists()


def _report(edit: "Edit") -> None:
    entry = edit.entry.reread()
    lines = [entry.summary(), *entry.remarks()] if edit.queued else ["already in the catalogue"]
    say(f"{entry.name}: " + "\n  ".join([*lines, *edit.notes]))
