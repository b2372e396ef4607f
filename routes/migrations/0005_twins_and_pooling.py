from typing import Any

from django.db import migrations, models


def discard_vlad(apps: Any, schema_editor: Any) -> None:
    """Frames are pooled in another way now. Their patches are kept, and the vocabulary is fitted to them again."""
    apps.get_model("routes", "Vocabulary").objects.filter(descriptor="").update(backbone="")


class Migration(migrations.Migration):
    dependencies = [("routes", "0004_once")]

    operations = [
        migrations.AddField(
            "route",
            "twins",
            models.ManyToManyField(
                editable=False, help_text="Routes elsewhere with the same pictures.", to="routes.route"
            ),
        ),
        migrations.RunPython(discard_vlad),
    ]
