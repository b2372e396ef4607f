from typing import Any

from django.db import migrations
from django.db.models import Min

UNFINISHED = ("queued", "running")
SETTINGS = ("offset_s", "projection", "forward_deg", "rear_facing")


def draft_unfinished_work(apps: Any, schema_editor: Any) -> None:
    """A route that was on its way into the index is built again, from a draft."""
    routes, jobs = apps.get_model("routes", "Route").objects, apps.get_model("jobs", "Job").objects
    apps.get_model("routes", "Recording").objects.update(live=True)
    apps.get_model("routes", "Sequence").objects.exclude(state="live").delete()
    for route in routes.exclude(job=None).select_related("job"):
        waiting = jobs.filter(task="build_route", subject=route.pk, status__in=UNFINISHED).last()
        own = {"task": "build_route", "subject": route.pk, "queue": "indexing", "timeout_s": 48 * 3600}
        if waiting or route.job.status in UNFINISHED:
            settings = {name: getattr(route, name) for name in SETTINGS}
            draft = apps.get_model("routes", "Draft")(route=route, job=waiting or jobs.create(**own), settings=settings)
            draft.save()
            draft.recordings.set(route.recordings.all())
        elif route.job.status == "failed" and route.job.task != "build_route":
            # Routes shared the job that published them. A status is now read from the jobs that name the route.
            jobs.create(**own, **{name: getattr(route.job, name) for name in ("status", "error", "finished")})


def keep_duplicates(apps: Any, schema_editor: Any) -> None:
    """Routes that are there twice both stay. Only the first keeps the fingerprint."""
    routes = apps.get_model("routes", "Route").objects
    routes.exclude(pk__in=routes.values("fingerprint").annotate(first=Min("pk")).values("first")).update(fingerprint="")


class Migration(migrations.Migration):
    dependencies = [("routes", "0002_columns")]

    operations = [migrations.RunPython(draft_unfinished_work), migrations.RunPython(keep_duplicates)]
