from typing import Any

from django.db import migrations, models

FIRST_BACKBONE = "dinov2-small-ed25f3a3-1"


def give_each_route_its_job(apps: Any, schema_editor: Any) -> None:
    """Built routes shared one job to publish them. A status is now read from the jobs that name the route."""
    built = apps.get_model("routes", "Sequence").objects.filter(state="built").values("route")
    jobs = apps.get_model("jobs", "Job").objects
    for route in apps.get_model("routes", "Route").objects.filter(pk__in=built).select_related("job"):
        job = route.job if route.job and route.job.status == "failed" else None
        ended = {name: getattr(job, name) for name in ("status", "stage", "error", "finished")} if job else {}
        jobs.create(task="publish_route", subject=route.pk, queue="indexing", timeout_s=7 * 24 * 3600, **ended)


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
        migrations.RunPython(give_each_route_its_job),
        migrations.RemoveField("route", "job"),
    ]
