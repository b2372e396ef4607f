"""GeoPlace: a photo in, its place on the map; a video in, its route."""

import os

__version__ = "0.1.0"

# Both libraries report usage to their makers unless told otherwise before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Idle maths threads otherwise spin, and take the cores from the backbone and the decoder.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
