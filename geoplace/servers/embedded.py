"""Share the embedded servers between all the commands that run on one home: the last one out stops them."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from geoplace.foundation import folders
from geoplace.servers import postgres, redis, sockets


@contextmanager
def servers(*, with_redis: bool = True) -> Iterator[None]:
    """Within the block, PostgreSQL and Redis run, unless DATABASE_URL and REDIS_URL name others."""
    # Each user holds a shared lock, which the system releases however the process ends.
    with (folders.home() / "users.lock").open("a") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            start(with_redis=with_redis)
            yield
        finally:
            with _switching():
                try:
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    pass
                else:
                    redis.daemon().stop()
                    postgres.daemon().stop()
                    shutil.rmtree(sockets.folder(), ignore_errors=True)
                fcntl.flock(users, fcntl.LOCK_UN)


def start(*, with_redis: bool = True) -> None:
    """Start whichever embedded server is not running."""
    with _switching():
        sockets.prepare()
        if not os.environ.get("DATABASE_URL"):
            postgres.daemon().start()
        if with_redis and not os.environ.get("REDIS_URL"):
            redis.daemon().start()


def _switching() -> FileLock:
    return FileLock(folders.home() / "servers.lock")
