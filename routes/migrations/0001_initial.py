from types import SimpleNamespace

import django.contrib.gis.db.models.fields
import django.core.validators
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
            name="Sequence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("view", models.CharField(help_text="forward, reverse, left or right.", max_length=10)),
                (
                    "two_way",
                    models.BooleanField(default=False, help_text="Whether a query may well run through it backwards."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("building", "Building"), ("built", "Built"), ("live", "Live")],
                        default="building",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SkylineVocabulary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sampled", models.PositiveIntegerField(help_text="How many features it was fitted to.")),
                ("arrays", models.BinaryField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Vocabulary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("live", models.BooleanField(default=False)),
                (
                    "descriptor",
                    models.CharField(
                        blank=True, help_text="The SHA-256 of the operator's graph, if any.", max_length=64
                    ),
                ),
                ("fitted_frames", models.PositiveIntegerField()),
                ("arrays", models.BinaryField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Route",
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
                (
                    "driven_line",
                    django.contrib.gis.db.models.fields.MultiLineStringField(
                        editable=False, null=True, spatial_index=False, srid=4326
                    ),
                ),
                (
                    "line",
                    django.contrib.gis.db.models.fields.MultiLineStringField(
                        editable=False, help_text="What may be shown: without no-go areas.", null=True, srid=4326
                    ),
                ),
                ("length_m", models.FloatField(default=0, editable=False)),
                (
                    "directions",
                    models.CharField(
                        choices=[("forward", "forward"), ("reverse", "reverse"), ("both", "both")],
                        default="forward",
                        editable=False,
                        help_text="Which ways along the line a video that looks ahead is found.",
                        max_length=10,
                    ),
                ),
                (
                    "fingerprint",
                    models.CharField(db_index=True, editable=False, help_text="Of the footage.", max_length=64),
                ),
                (
                    "offset_s",
                    models.FloatField(
                        blank=True,
                        help_text="Seconds from the track's first fix to the start of the video. Leave empty to go by their clocks.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-1000000000.0),
                            django.core.validators.MaxValueValidator(1000000000.0),
                        ],
                        verbose_name="time offset (s)",
                    ),
                ),
                (
                    "projection",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "as the file says"),
                            ("perspective", "ordinary camera"),
                            ("equirectangular", "360°"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "forward_deg",
                    models.FloatField(
                        default=0,
                        help_text="For 360° footage: how far right of the picture's centre the direction of travel lies.",
                        validators=[
                            django.core.validators.MinValueValidator(-360),
                            django.core.validators.MaxValueValidator(360),
                        ],
                        verbose_name="forward direction (°)",
                    ),
                ),
                (
                    "rear_facing",
                    models.BooleanField(default=False, help_text="An ordinary camera that looked backwards."),
                ),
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
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file", models.FileField(editable=False, upload_to=geoplace.storage.random_name)),
                ("name", models.CharField(editable=False, max_length=255)),
                ("sha256", models.CharField(db_index=True, editable=False, max_length=64)),
                (
                    "route",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="recordings", to="routes.route"
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Skyline",
            fields=[
                (
                    "sequence",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="routes.sequence",
                    ),
                ),
                ("rows", models.PositiveIntegerField()),
                ("picture", models.BinaryField(help_text="PNG.")),
                ("positions", models.BinaryField()),
                ("features", models.BinaryField()),
                ("feature_count", models.PositiveIntegerField()),
                (
                    "words",
                    models.BinaryField(
                        default=b"", help_text="Of the one SkylineVocabulary; empty until it is indexed."
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="sequence",
            name="route",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="sequences", to="routes.route"
            ),
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("along_m", models.FloatField(help_text="The distance from the start of the sequence.")),
                ("position", django.contrib.gis.db.models.fields.PointField(srid=4326)),
                ("heading_deg", models.FloatField(help_text="Where the view looks.")),
                ("image", models.BinaryField(help_text="JPEG, with no metadata.")),
                ("patch_rows", models.PositiveSmallIntegerField()),
                ("meaning", models.BinaryField()),
                ("detail", models.BinaryField()),
                (
                    "sequence",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frames",
                        to="routes.sequence",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("sequence", "number"), name="frame_numbers")],
            },
        ),
        migrations.CreateModel(
            name="FrameVector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("vector", pgvector.django.halfvec.HalfVectorField(dimensions=512)),
                (
                    "sequence",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="routes.sequence"
                    ),
                ),
                ("vocabulary", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="routes.vocabulary")),
            ],
            options={
                "indexes": [
                    pgvector.django.indexes.HnswIndex(
                        fields=["vector"], name="frame_vectors", opclasses=["halfvec_ip_ops"]
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("sequence", "vocabulary", "number"), name="vector_numbers")
                ],
            },
        ),
    ]
