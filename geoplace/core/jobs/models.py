from django.db import models
from django.dispatch import Signal

# Sent with `job` and `error`, within the transaction that marks it failed. Its owner then drops what it left half done.
job_failed = Signal()


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    class Queue(models.TextChoices):
        QUERIES = "queries"
        INDEXING = "indexing"
        PREVIEWS = "previews"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

    task = models.CharField(max_length=200, help_text="A key of the setting JOB_TASKS.")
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

    class Meta:
        indexes = (models.Index(fields=["subject", "task"], name="job_subjects"),)

    def __str__(self) -> str:
        return f"{self.task.replace('_', ' ')} {self.subject}"

    @classmethod
    def outstanding(cls) -> models.QuerySet["Job"]:
        """Work that is under way, then work that waits, then work that failed and has not been tried since."""
        later = cls.objects.filter(
            task=models.OuterRef("task"), subject=models.OuterRef("subject"), pk__gt=models.OuterRef("pk")
        )
        failed = models.Q(status=cls.Status.FAILED) & ~models.Exists(later)
        urgency = models.Case(
            models.When(status=cls.Status.RUNNING, then=0), models.When(status=cls.Status.QUEUED, then=1), default=2
        )
        return cls.objects.filter(models.Q(status__in=cls.UNFINISHED) | failed).order_by(urgency, "-pk")
