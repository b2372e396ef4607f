from types import SimpleNamespace

import django.db.models.deletion
from django.db import migrations, models

from geoplace.core import storage
from geoplace.queries import models as query_models

# Released operations are never edited, and these name `storage` by the address that it had then.
geoplace = SimpleNamespace(storage=storage, queries=SimpleNamespace(models=query_models))


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Query",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "token",
                    models.CharField(
                        default=geoplace.queries.models.new_token, editable=False, max_length=32, unique=True
                    ),
                ),
                ("kind", models.CharField(choices=[("photo", "Photo"), ("video", "Video")], max_length=10)),
                ("name", models.CharField(max_length=255)),
                ("upload", models.FileField(upload_to=geoplace.storage.random_name)),
                (
                    "method",
                    models.CharField(
                        choices=[("auto", "Auto"), ("thi", "Thi"), ("boosted", "Boosted")],
                        default="auto",
                        max_length=10,
                    ),
                ),
                ("near", models.JSONField(null=True)),
                ("preview", models.FileField(blank=True, upload_to=geoplace.storage.random_name)),
                ("result", models.JSONField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "preview_job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "queries",
            },
        ),
    ]
