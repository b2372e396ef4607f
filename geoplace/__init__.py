"""GeoPlace: a photo in, its place on the map; a video in, its route."""

import ctypes
import os

__version__ = "0.4.1"

# Both libraries report usage to their makers unless told otherwise before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# `parallel_map` spreads the work. Threads of the maths libraries would only compete with its own, and spin when idle.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# glibc hands large blocks back to the kernel at once, and faulting them in again takes as long as SIFT itself.
if _mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
    _mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD
    _mallopt(-1, 192 << 20)  # M_TRIM_THRESHOLD
