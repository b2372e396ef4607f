from django.db import migrations, models
from pgvector.django import HalfVectorField

FIRST_BACKBONE = "dinov2-small-ed25f3a3-1"


class Migration(migrations.Migration):
    dependencies = [("places", "0001_initial")]

    operations = [
        migrations.RemoveField("place", "job"),
        migrations.AddField(
            "view",
            "backbone",
            models.CharField(default=FIRST_BACKBONE, help_text="The model that described it.", max_length=64),
            preserve_default=False,
        ),
        migrations.AddField(
            "place",
            "fingerprint",
            models.CharField(editable=False, help_text="Two entries with one are the same.", max_length=64, default=""),
            preserve_default=False,
        ),
        migrations.AddField(
            "recording", "error", models.TextField(blank=True, editable=False, help_text="Why its last turn failed.")
        ),
        migrations.AddField(
            "recording",
            "replaces",
            models.ForeignKey(
                "places.recording",
                models.SET_NULL,
                null=True,
                editable=False,
                related_name="+",
                help_text="It goes once this is indexed.",
            ),
        ),
        migrations.AlterField(
            "recording",
            "indexed",
            models.BooleanField(default=False, editable=False, help_text="Whether it has had its turn."),
        ),
        migrations.AddConstraint(
            "place",
            models.UniqueConstraint(condition=~models.Q(fingerprint=""), fields=("fingerprint",), name="place_once"),
        ),
        migrations.AlterModelTable("tracks", "places_tracks"),
        migrations.RenameModel("Tracks", "Trails"),
        migrations.AlterField(
            "trails", "vector", HalfVectorField(dimensions=1024, help_text="Finds the recordings with similar trails.")
        ),
    ]
