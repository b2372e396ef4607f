import django.contrib.gis.db.models.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="NoGoArea",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="Only curators see it.", max_length=200)),
                ("boundary", django.contrib.gis.db.models.fields.MultiPolygonField(srid=4326)),
            ],
            options={
                "verbose_name": "no-go area",
            },
        ),
    ]
