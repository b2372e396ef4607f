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
        migrations.AlterModelTable("tracks", "places_tracks"),
        migrations.RenameModel("Tracks", "Trails"),
        migrations.AlterField(
            "trails", "vector", HalfVectorField(dimensions=1024, help_text="Finds the recordings with similar trails.")
        ),
    ]
