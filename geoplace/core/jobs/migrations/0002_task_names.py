"""Jobs named their task by its module path. They now hold a name that does not change when code moves."""

from typing import Any

from django.db import migrations, models

NAMES = {
    "places.indexing.index_place": "index_place",
    "places.training.train_place": "train_place",
    "routes.building.build_route": "build_route",
    "routes.indexing.publish": "reindex_routes",
    "geoplace.queries.answering.answer_query": "answer_query",
    "geoplace.queries.previews.make_video": "make_preview",
}


def rename_tasks(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for path, name in NAMES.items():
        jobs.filter(task=path).update(task=name)
    jobs.filter(status="cancelled").update(status="failed", error="It was cancelled.")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AlterField(
            "job", "task", models.CharField(help_text="A key of the setting JOB_TASKS.", max_length=200)
        ),
        migrations.AlterField(
            "job",
            "status",
            models.CharField(
                choices=[(name, name.title()) for name in ("queued", "running", "done", "failed")],
                db_index=True,
                default="queued",
                max_length=20,
            ),
        ),
        migrations.AddIndex("job", models.Index(fields=["subject", "task"], name="job_subjects")),
        migrations.RunPython(rename_tasks),
    ]
