from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("routes", "0003_drafts")]

    operations = [
        migrations.RemoveField("route", "job"),
        migrations.RemoveField("sequence", "state"),
        migrations.AddConstraint(
            "route",
            models.UniqueConstraint(condition=~models.Q(fingerprint=""), fields=("fingerprint",), name="route_once"),
        ),
    ]
