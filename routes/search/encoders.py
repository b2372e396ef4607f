"""What turns a frame into its search vector: its pooled patches, or the operator's descriptor."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage

from geoplace.foundation import folders
from geoplace.vision.backbone import Description
from geoplace.vision.descriptor import Projection, embed
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.pooling import Pooling
from routes.models import Vocabulary


@dataclass(frozen=True)
class Encoder:
    vocabulary_id: int
    descriptor: str  # the SHA-256 of the operator's graph; empty for pooled patches
    fitted: Pooling | Projection

    def raw(self, picture: np.ndarray, description: Description) -> np.ndarray:
        """What `fitted.encode` takes."""
        return (
            embed(descriptor_graph(self.descriptor), picture)
            if self.descriptor
            else joined_signs(description.meaning, description.detail)
        )


def live_encoder() -> Encoder | None:
    found = Vocabulary.objects.filter(live=True, backbone=BACKBONE).values_list("pk", "created").first()
    return load_encoder(*found) if found else None


@lru_cache(maxsize=2)
def load_encoder(vocabulary_id: int, created: object) -> Encoder:
    """`created` is part of the key because a restored backup uses the same numbers again."""
    vocabulary = Vocabulary.objects.get(pk=vocabulary_id)
    fitted = Projection.unpack(vocabulary.arrays) if vocabulary.descriptor else Pooling.unpack(vocabulary.arrays)
    return Encoder(vocabulary_id, vocabulary.descriptor, fitted)


def descriptor_graph(digest: str) -> Path:
    copy = folders.home() / f"descriptor-{digest[:16]}.onnx"
    if not copy.exists():
        with default_storage.open(f"descriptors/{digest}") as file:
            folders.write_whole(copy, file.read())
    return copy


def joined_signs(meaning: np.ndarray, detail: np.ndarray) -> np.ndarray:
    return np.concatenate([meaning, detail], axis=-1)
