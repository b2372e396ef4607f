"""A worker for one queue. It runs jobs in its own process, so that the model stays loaded."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence

import django_rq
from django.db import Error, close_old_connections
from redis import RedisError
from rq import SimpleWorker

from geoplace.core.jobs import runner
from geoplace.core.jobs.models import Job

RECOVER_EVERY_S = 3
HOUSEKEEPING_EVERY_S = 600
BACKGROUND_NICENESS = 10

logger = logging.getLogger(__name__)


class Worker(SimpleWorker):
    def _install_signal_handlers(self) -> None:
        """Die at once when told to: the job is a row, and runs again after the restart."""


def work(queue: str, housekeeping: Callable[[], None]) -> None:
    def announce() -> None:
        django_rq.get_connection(queue).set(_presence_key(queue), 1, ex=5 * RECOVER_EVERY_S)

    if queue != Job.Queue.QUERIES:
        os.nice(BACKGROUND_NICENESS)  # visitors' queries get the cores first
    for chores in (([runner.recover, announce], RECOVER_EVERY_S), ([housekeeping], HOUSEKEEPING_EVERY_S)):
        threading.Thread(target=_repeat, args=chores, daemon=True).start()
    django_rq.get_worker(queue, worker_class=f"{__name__}.Worker").work(logging_level="WARNING")


def is_served(queue: str) -> bool:
    return bool(django_rq.get_connection(queue).exists(_presence_key(queue)))


def _presence_key(queue: str) -> str:
    return f"geoplace:worker:{queue}"


def _repeat(chores: Sequence[Callable[[], None]], every_s: float) -> None:
    while True:
        for chore in chores:
            try:
                close_old_connections()
                chore()
            except (Error, RedisError) as error:
                logger.warning("%s must wait: %s", chore.__name__, str(error).strip())
            except Exception:
                logger.exception("%s failed", chore.__name__)
        time.sleep(every_s)
