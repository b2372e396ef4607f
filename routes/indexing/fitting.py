"""Fit the encoder of frames to the catalogue, from what was kept of each frame."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from geoplace.core import storage
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.parallel import batched, parallel_map
from geoplace.vision.backbone import patches_from_bytes
from geoplace.vision.descriptor import Projection, embed
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.images import from_bytes
from geoplace.vision.pooling import Pooling
from routes.models import Frame, Vocabulary
from routes.search.encoders import descriptor_graph, joined_signs

FRAMES_PER_BATCH = 128


def fit(frames: QuerySet[Frame], digest: str) -> Vocabulary:
    sample = [raw for _, _, raw in stored_raws(frames, digest)]
    fitted = Projection.fit(np.stack(sample)) if digest else Pooling.fit(sample)
    return Vocabulary.objects.create(
        backbone=BACKBONE, descriptor=digest, fitted_frames=len(sample), arrays=fitted.pack()
    )


def stored_raws(frames: QuerySet[Frame], digest: str) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each frame's sequence, number and input to the encoder, from what was kept of it. No original is read."""
    for batch in batched(frames.order_by("sequence", "number").values_list("pk", flat=True), FRAMES_PER_BATCH):
        rows = Frame.objects.filter(pk__in=batch).order_by("sequence", "number")
        if digest:
            pictures = rows.values_list("sequence", "number", "image")
            yield from parallel_map(
                lambda row: (*row[:2], embed(descriptor_graph(digest), from_bytes(row[2]))), pictures
            )
            continue
        for sequence, number, height, *parts in rows.values_list(
            "sequence", "number", "patch_rows", "meaning", "detail"
        ):
            yield sequence, number, joined_signs(*(patches_from_bytes(part, height) for part in parts))


def wanted_descriptor(current: str) -> str:
    """What GEOPLACE_DESCRIPTOR asks for. A process without the setting leaves the index as it is."""
    if settings.DESCRIPTOR in ("", "default"):
        return "" if settings.DESCRIPTOR else current
    if not (path := Path(settings.DESCRIPTOR)).is_file():
        raise GeoPlaceError(f"GEOPLACE_DESCRIPTOR names {path}, which is not a file.")
    return _stored(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _stored(path: Path, version: int) -> str:
    """The graph is copied to storage, so that every worker, and the old index during a switch, has its own."""
    embed(path, np.zeros((32, 32, 3), np.uint8))
    digest = storage.sha256(path)
    if not default_storage.exists(f"descriptors/{digest}"):
        with path.open("rb") as file:
            default_storage.save(f"descriptors/{digest}", File(file))
    return digest
