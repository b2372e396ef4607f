import django.contrib.gis.db.models.fields
import django.db.models.deletion
import pgvector.django
import pgvector.django.halfvec
import pgvector.django.indexes
from django.db import migrations, models

import geoplace.storage


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Place",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                (
                    "generated",
                    models.BooleanField(default=False, editable=False, help_text="Rendered by GeoPlace, not filmed."),
                ),
                ("searchable", models.BooleanField(default=False, editable=False)),
                (
                    "notes",
                    models.TextField(blank=True, editable=False, help_text="What was assumed, and what was dropped."),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("boundary", django.contrib.gis.db.models.fields.MultiPolygonField(srid=4326)),
                (
                    "centre",
                    django.contrib.gis.db.models.fields.PointField(
                        editable=False, help_text="A point inside the boundary, for labels and distances.", srid=4326
                    ),
                ),
                ("times_recognised", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "job",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file", models.FileField(editable=False, upload_to=geoplace.storage.random_name)),
                ("name", models.CharField(editable=False, max_length=255)),
                ("sha256", models.CharField(db_index=True, editable=False, max_length=64)),
                ("indexed", models.BooleanField(default=False, editable=False)),
                (
                    "place",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="recordings", to="places.place"
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="View",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("image", models.BinaryField(help_text="JPEG, with no metadata.")),
                ("vector", pgvector.django.halfvec.HalfVectorField(dimensions=384)),
                ("patch_rows", models.PositiveSmallIntegerField()),
                ("detail", models.BinaryField()),
                ("features", models.BinaryField()),
                (
                    "place",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="views", to="places.place"
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="views", to="places.recording"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="place",
            index=models.Index(fields=["name"], name="places_plac_name_39c762_idx"),
        ),
        migrations.AddIndex(
            model_name="view",
            index=pgvector.django.indexes.HnswIndex(
                fields=["vector"], name="place_view_vectors", opclasses=["halfvec_ip_ops"]
            ),
        ),
    ]
