from types import SimpleNamespace

import django.contrib.gis.db.models.fields
import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import pgvector.django
import pgvector.django.halfvec
import pgvector.django.indexes
from django.db import migrations, models

from geoplace.core import storage

# Released operations are never edited, and these name `storage` by the address that it had then.
geoplace = SimpleNamespace(storage=storage)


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
            name="Classifier",
            fields=[
                (
                    "place",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="places.place",
                    ),
                ),
                ("arrays", models.BinaryField()),
                (
                    "negatives",
                    models.PositiveSmallIntegerField(
                        help_text="How many recordings of other places it was trained against."
                    ),
                ),
                (
                    "challengers",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Recordings that it mistook for its own.",
                        size=None,
                    ),
                ),
                ("trained", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Tracks",
            fields=[
                (
                    "recording",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="places.recording",
                    ),
                ),
                ("gaussians", models.BinaryField()),
                ("snapshots", models.BinaryField()),
                (
                    "vector",
                    pgvector.django.halfvec.HalfVectorField(
                        dimensions=1024, help_text="Finds the recordings with similar tracks."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="View",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("image", models.BinaryField(help_text="JPEG, with no metadata.")),
                ("width", models.PositiveSmallIntegerField()),
                ("height", models.PositiveSmallIntegerField()),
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
            model_name="place",
            index=django.contrib.postgres.indexes.GistIndex(
                models.Func("centre", function="geography"), name="place_centres_on_the_globe"
            ),
        ),
        migrations.AddField(
            model_name="tracks",
            name="place",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="places.place"),
        ),
        migrations.AddIndex(
            model_name="view",
            index=pgvector.django.indexes.HnswIndex(
                fields=["vector"], name="place_view_vectors", opclasses=["halfvec_ip_ops"]
            ),
        ),
        migrations.AddIndex(
            model_name="tracks",
            index=pgvector.django.indexes.HnswIndex(
                fields=["vector"], name="track_signatures", opclasses=["halfvec_ip_ops"]
            ),
        ),
    ]
