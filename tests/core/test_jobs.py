import errno

import django_rq
import pytest
from django.db import connections

from geoplace.core.database import Lock
from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job
from geoplace.foundation.errors import GeoPlaceError

pytestmark = pytest.mark.django_db
reached = []
FAULTS = [GeoPlaceError("The file is empty."), KeyError("secret"), OSError(errno.ENOSPC, "full")]


def succeed(subject, progress):
    progress("Half way", 0.5)
    assert Job.objects.filter(subject=subject, stage="Half way", progress=0.5, status="running").exists()


def fail(subject, progress):
    raise FAULTS[subject]


def cancel_itself(subject, progress):
    Job.objects.get(subject=subject, status="running").delete()
    reached.append("before")
    progress("Next", 0)
    reached.append("after")


@pytest.fixture(autouse=True)
def _tasks(settings):
    settings.JOB_TASKS = {name: f"{__name__}.{name}" for name in ("succeed", "fail", "cancel_itself")}


@pytest.fixture
def queue():
    queue = django_rq.get_queue("indexing")
    queue.empty()
    return queue


def outcome(task, subject):
    with runner.in_this_process() as jobs:
        runner.submit(task, subject)
    return jobs[0]


def test_a_job_reports_progress_and_ends():
    assert outcome("succeed", 1234).status == "done"


@pytest.mark.parametrize(
    ("fault", "message"), list(enumerate(["The file is empty.", "internal error (KeyError)", "disk is full"]))
)
def test_a_failure_is_readable(fault, message):
    job = outcome("fail", fault)
    assert job.status == "failed"
    assert message in job.error
    assert "secret" not in job.error


def test_a_cancelled_job_stops_at_its_next_report():
    with runner.in_this_process():
        runner.submit("cancel_itself", 77)
    assert reached == ["before"]


def test_a_job_reaches_redis_only_on_commit(queue, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        job = runner.submit("succeed", 5)
        assert queue.count == 0
    assert [carrier.args[0] for carrier in queue.jobs] == [job.pk]


def test_recovery_requeues_a_job_only_once_its_worker_is_gone(queue):
    job = runner.submit("succeed", 5)
    Job.objects.filter(pk=job.pk).update(status="running")
    worker = connections.create_connection("default")
    worker.cursor().execute("SELECT pg_advisory_lock(%s, %s)", [int(Lock.JOB), job.pk])
    runner.recover()
    assert queue.count == 0
    worker.cursor().execute("SELECT pg_advisory_unlock_all()")
    worker.close()
    runner.recover()
    runner.recover()
    assert queue.count == 1


def test_a_job_that_keeps_killing_its_worker_fails():
    job = runner.submit("succeed", 5)
    Job.objects.filter(pk=job.pk).update(attempts=runner.MOST_ATTEMPTS)
    runner.run(job.pk)
    job.refresh_from_db()
    assert (job.status, "worker stopped" in job.error) == ("failed", True)
