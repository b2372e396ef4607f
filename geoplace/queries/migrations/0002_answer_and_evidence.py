from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("queries", "0001_initial")]

    operations = [
        migrations.RenameField("query", "result", "answer"),
        migrations.AlterField(
            "query", "answer", models.JSONField(help_text="Whole. Show only its `result`.", null=True)
        ),
        migrations.CreateModel(
            "Evidence",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("view", "View"), ("frame", "Frame")], max_length=10)),
                ("number", models.BigIntegerField(help_text="That of the original, which may be gone.")),
                ("image", models.BinaryField(help_text="JPEG.")),
                ("query", models.ForeignKey("queries.query", models.CASCADE, related_name="evidence", db_index=False)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("query", "kind", "number"), name="evidence_numbers")]
            },
        ),
    ]
