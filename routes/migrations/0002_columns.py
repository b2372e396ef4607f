from django.db import migrations, models
from django.db.models.functions import Coalesce

FIRST_BACKBONE = "dinov2-small-ed25f3a3-1"


class Migration(migrations.Migration):
    dependencies = [("routes", "0001_initial"), ("jobs", "0002_task_names")]

    operations = [
        migrations.AddField(
            "sequence",
            "backbone",
            models.CharField(default=FIRST_BACKBONE, help_text="The model that described its frames.", max_length=64),
            preserve_default=False,
        ),
        migrations.AddField(
            "vocabulary",
            "backbone",
            models.CharField(
                default=FIRST_BACKBONE, help_text="The model whose descriptions it was fitted to.", max_length=64
            ),
            preserve_default=False,
        ),
        migrations.AlterField(
            "route",
            "fingerprint",
            models.CharField(editable=False, help_text="Two entries with one are the same.", max_length=64),
        ),
        migrations.AddField(
            "recording",
            "live",
            models.BooleanField(
                default=False, editable=False, help_text="If not, it belongs to the route's draft alone."
            ),
        ),
        migrations.AddField(
            "recording",
            "rank",
            models.BigIntegerField(null=True, editable=False, help_text="A replacement's place in the order of files."),
        ),
        migrations.AlterModelOptions("recording", {"ordering": (Coalesce("rank", "pk"), "pk")}),
        migrations.CreateModel(
            "Draft",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("route", models.OneToOneField("routes.route", models.CASCADE)),
                (
                    "job",
                    models.ForeignKey(
                        "jobs.job", models.SET_NULL, null=True, related_name="+", help_text="The one whose turn it is."
                    ),
                ),
                ("settings", models.JSONField()),
                ("recordings", models.ManyToManyField("routes.recording", related_name="+")),
                (
                    "findings",
                    models.JSONField(null=True, help_text="Once it is built: values for the route's other columns."),
                ),
            ],
        ),
        migrations.AddField(
            "sequence",
            "draft",
            models.ForeignKey(
                "routes.draft", models.CASCADE, null=True, related_name="sequences", help_text="With none, it is live."
            ),
        ),
    ]
