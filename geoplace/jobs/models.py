from django.db import models


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Queue(models.TextChoices):
        QUERIES = "queries"
        INDEXING = "indexing"
        PREVIEWS = "previews"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

    task = models.CharField(max_length=200, help_text="The dotted path of the function to run.")
    subject = models.BigIntegerField(help_text="The number of the row that it works on.")
    queue = models.CharField(max_length=20, choices=Queue)
    timeout_s = models.PositiveIntegerField()
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, default="Waiting in the queue")
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.task.rpartition('.')[2].replace('_', ' ')} {self.subject}"
