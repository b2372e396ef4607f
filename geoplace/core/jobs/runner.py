"""Submit, run and recover jobs.

Whoever runs a job holds a database lock on it. A running job whose lock is free has therefore lost its worker.
"""

import errno
import faulthandler
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import django_rq
from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from redis import RedisError
from rq.timeouts import JobTimeoutException

from geoplace.core.database import Lock, locked
from geoplace.core.jobs.models import Job, job_failed
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.progress import Progress, silent

MOST_ATTEMPTS = 8
HANG_GRACE_S = 30
REPORT_EVERY_S = 0.25
DISK_FULL_SQLSTATE = "53100"

logger = logging.getLogger(__name__)
_held_back: ContextVar[list[Job] | None] = ContextVar("held_back", default=None)


class CancelledError(Exception):
    """The job's row is gone, which is how a job is cancelled."""


def submit(task: str, subject: int, queue: Job.Queue = Job.Queue.INDEXING, timeout_s: float = 6 * 3600) -> Job:
    """Queue `task(subject, progress)`, unless it is waiting already. A task must be safe to run twice."""
    same = {"task": task, "subject": subject}
    with transaction.atomic():
        # The row lock keeps a waiting job from starting before the caller's changes are committed.
        job = Job.objects.select_for_update().filter(**same, status=Job.Status.QUEUED).first()
        job = job or Job.objects.create(**same, queue=queue, timeout_s=round(timeout_s))
    waiting = _held_back.get()
    if waiting is None:
        transaction.on_commit(lambda: _enqueue(job))
    elif job not in waiting:
        waiting.append(job)
    return job


@contextmanager
def held_back() -> Iterator[list[Job]]:
    """Jobs submitted within the block are listed, and not sent to Redis. A worker still finds them in the end."""
    waiting: list[Job] = []
    token = _held_back.set(waiting)
    try:
        yield waiting
    finally:
        _held_back.reset(token)


@contextmanager
def in_this_process(progress: Progress = silent) -> Iterator[list[Job]]:
    """Run the jobs submitted within the block, and those that they submit, at its end. Yields them once they ran."""
    ran: list[Job] = []
    with held_back() as waiting:
        yield ran
        while waiting:
            job = waiting.pop(0)
            run(job.pk, progress, wait=True)
            ran += Job.objects.filter(pk=job.pk)


def run(job_id: int, watcher: Progress = silent, *, wait: bool = False) -> None:
    with locked(Lock.JOB, job_id, wait=wait) as held:
        row = Job.objects.filter(pk=job_id, status__in=Job.UNFINISHED)
        if not held or (job := row.first()) is None:
            return
        if job.attempts >= MOST_ATTEMPTS:
            _fail(job, f"The worker stopped {MOST_ATTEMPTS} times on this. The file may be damaged or too large.")
            return
        row.update(
            status=Job.Status.RUNNING, stage="Starting", progress=0, attempts=job.attempts + 1, started=timezone.now()
        )
        try:
            import_string(settings.JOB_TASKS[job.task])(job.subject, _reporter(row, watcher))
        except CancelledError:
            return
        except Exception as error:
            if isinstance(error, OperationalError | InterfaceError) and not connection.is_usable():
                raise  # not the job's fault: `recover` runs it again
            if row.exists():
                _fail(job, _explain(error, job))
        else:
            finish(job.pk)


def finish(job_id: int | None, error: str = "") -> None:
    status = Job.Status.FAILED if error else Job.Status.DONE
    Job.objects.filter(pk=job_id or 0, status__in=Job.UNFINISHED).update(
        status=status, stage=status.label, progress=1, error=error, finished=timezone.now()
    )


def carry(job_id: int, timeout_s: int) -> None:
    """What RQ calls."""
    # RQ's timeout cannot interrupt a decoder that hangs in native code; this ends the process, which is restarted.
    faulthandler.dump_traceback_later(timeout_s + HANG_GRACE_S, exit=True)
    close_old_connections()
    try:
        run(job_id)
    finally:
        faulthandler.cancel_dump_traceback_later()
        close_old_connections()


def recover() -> None:
    """Queue again each job whose worker died, or that Redis has forgotten."""
    for job in Job.objects.filter(status=Job.Status.RUNNING):
        with locked(Lock.JOB, job.pk, wait=False) as abandoned:
            if abandoned:
                Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING).update(
                    status=Job.Status.QUEUED, stage="Waiting to be tried again"
                )
    for queue in Job.Queue:
        carried = set(django_rq.get_queue(queue.value).get_job_ids())
        for job in Job.objects.filter(status=Job.Status.QUEUED, queue=queue).order_by("pk"):
            if _carrier_id(job) not in carried:
                _enqueue(job)


def _carrier_id(job: Job) -> str:
    return f"job-{job.pk}"


def _enqueue(job: Job) -> None:
    try:
        django_rq.get_queue(job.queue).enqueue(
            carry,
            job.pk,
            job.timeout_s,
            job_id=_carrier_id(job),
            job_timeout=job.timeout_s,
            result_ttl=0,
            failure_ttl=60,
        )
    except RedisError:
        logger.warning("Redis does not answer; job %d will be queued when it does", job.pk)


def _reporter(row: QuerySet[Job], watcher: Progress) -> Progress:
    last_stage, last_time = "", 0.0

    def report(stage: str, share: float) -> None:
        nonlocal last_stage, last_time
        watcher(stage, share)
        if stage != last_stage or time.monotonic() - last_time > REPORT_EVERY_S:
            last_stage, last_time = stage, time.monotonic()
            if not row.update(stage=stage[:200], progress=min(share, 1.0)):
                raise CancelledError

    return report


@transaction.atomic
def _fail(job: Job, error: str) -> None:
    job_failed.send(Job, job=job, error=error)
    finish(job.pk, error)


def _explain(error: Exception, job: Job) -> str:
    if isinstance(error, GeoPlaceError):
        return str(error)
    if isinstance(error, JobTimeoutException):
        return f"Stopped at the time limit of {job.timeout_s} seconds."
    if getattr(error, "errno", None) == errno.ENOSPC or getattr(error.__cause__, "pgcode", "") == DISK_FULL_SQLSTATE:
        return "The server's disk is full. Free some space, then try again."
    logger.error("Job %d (%s) crashed", job.pk, job, exc_info=error)
    return f"An internal error ({type(error).__name__}) stopped job {job.pk}. The server's log has the details."
