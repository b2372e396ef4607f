import hashlib
from typing import Any

from django.db import migrations


def take_fingerprints(apps: Any, schema_editor: Any) -> None:
    """Places that are there twice both stay. Only the first gets the fingerprint."""
    places, taken = apps.get_model("places", "Place").objects, set()
    for pk, name, centre in places.order_by("pk").values_list("pk", "name", "centre"):
        fingerprint = hashlib.sha256(f"{name}\n{centre.x:.6f},{centre.y:.6f}".encode()).hexdigest()
        if fingerprint not in taken:
            taken.add(fingerprint)
            places.filter(pk=pk).update(fingerprint=fingerprint)


class Migration(migrations.Migration):
    dependencies = [("places", "0002_columns")]

    operations = [
        migrations.RunPython(take_fingerprints),
        migrations.RunSQL("UPDATE places_place SET boundary = ST_ForcePolygonCCW(boundary)"),
    ]
