"""Measurements, each run as `python -m benchmarks.NAME`. docs/benchmarks.md holds their results."""

# As in the real program, it must set up the maths libraries before they load.
import geoplace  # noqa: F401
