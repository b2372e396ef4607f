"""The sample town's queries and street plan, kept in storage so that any web process can offer them."""

import json
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

FOLDER = "samples"
MANIFEST = f"{FOLDER}/samples.json"
STREET_PLAN = "street-plan.geojson"


def manifest() -> dict[str, str]:
    """Each sample's file name and label. Empty unless the demo has been loaded."""
    if not default_storage.exists(MANIFEST):
        return {}
    with default_storage.open(MANIFEST) as file:
        return json.load(file)


def save(samples: dict[str, Path], street_plan: dict[str, Any]) -> None:
    contents = {f"{FOLDER}/{path.name}": path.read_bytes() for path in samples.values()}
    contents[f"{FOLDER}/{STREET_PLAN}"] = json.dumps(street_plan).encode()
    # Last, because it marks the demo as loaded.
    contents[MANIFEST] = json.dumps({path.name: label for label, path in samples.items()}).encode()
    for name, content in contents.items():
        default_storage.delete(name)
        default_storage.save(name, ContentFile(content))
