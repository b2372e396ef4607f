"""What turns a frame into its search vector: VLAD over its patches, or the operator's descriptor."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from geoplace import folders, storage
from geoplace.errors import GeoPlaceError
from geoplace.parallel import batched, parallel_map
from geoplace.vision.backbone import Description, patches_from_bytes
from geoplace.vision.descriptor import Projection, embed
from geoplace.vision.images import from_bytes
from geoplace.vision.vlad import Vlad, fit_vlad
from routes.models import Frame, Vocabulary

FRAMES_PER_BATCH = 128


@dataclass(frozen=True)
class Encoder:
    vocabulary_id: int
    descriptor: str  # the SHA-256 of the operator's graph; empty for VLAD
    fitted: Vlad | Projection

    def raw(self, picture: np.ndarray, description: Description) -> np.ndarray:
        """What `fitted.encode` takes."""
        return (
            embed(_graph(self.descriptor), picture)
            if self.descriptor
            else _signs(description.meaning, description.detail)
        )


def live_encoder() -> Encoder | None:
    found = Vocabulary.objects.filter(live=True).values_list("pk", "created").first()
    return load_encoder(*found) if found else None


@lru_cache(maxsize=2)
def load_encoder(vocabulary_id: int, created: object) -> Encoder:
    """`created` is part of the key because a restored backup uses the same numbers again."""
    vocabulary = Vocabulary.objects.get(pk=vocabulary_id)
    fitted = Projection.unpack(vocabulary.arrays) if vocabulary.descriptor else Vlad.unpack(vocabulary.arrays)
    return Encoder(vocabulary_id, vocabulary.descriptor, fitted)


def fit(frames: QuerySet[Frame], digest: str) -> Vocabulary:
    sample = [raw for _, _, raw in stored_raws(frames, digest)]
    fitted = Projection.fit(np.stack(sample)) if digest else fit_vlad(sample)
    return Vocabulary.objects.create(descriptor=digest, fitted_frames=len(sample), arrays=fitted.pack())


def stored_raws(frames: QuerySet[Frame], digest: str) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each frame's sequence, number and input to the encoder, from what was kept of it. No original is read."""
    for batch in batched(frames.order_by("sequence", "number").values_list("pk", flat=True), FRAMES_PER_BATCH):
        rows = Frame.objects.filter(pk__in=batch).order_by("sequence", "number")
        if digest:
            pictures = rows.values_list("sequence", "number", "image")
            yield from parallel_map(lambda row: (*row[:2], embed(_graph(digest), from_bytes(row[2]))), pictures)
            continue
        for sequence, number, height, *parts in rows.values_list(
            "sequence", "number", "patch_rows", "meaning", "detail"
        ):
            yield sequence, number, _signs(*(patches_from_bytes(part, height) for part in parts))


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


def _graph(digest: str) -> Path:
    copy = folders.home() / f"descriptor-{digest[:16]}.onnx"
    if not copy.exists():
        with default_storage.open(f"descriptors/{digest}") as file:
            folders.write_whole(copy, file.read())
    return copy


def _signs(meaning: np.ndarray, detail: np.ndarray) -> np.ndarray:
    return np.concatenate([meaning, detail], axis=-1)
