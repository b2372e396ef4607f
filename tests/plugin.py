"""Loaded before pytest-django: gives the run its own home, with real PostgreSQL and Redis."""

import os
import tempfile
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    for name in [name for name in os.environ if name.startswith("GEOPLACE_") or name in ("DATABASE_URL", "REDIS_URL")]:
        del os.environ[name]
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    os.environ["GEOPLACE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="geoplace-tests-"))
    os.environ["GEOPLACE_QUERIES_PER_HOUR"] = "0"
    os.environ["DJANGO_SETTINGS_MODULE"] = "geoplace.settings"

    from geoplace.servers import embedded

    stack.enter_context(embedded.servers())
