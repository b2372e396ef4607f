import hashlib
from typing import Any

from django.contrib.gis.db import models
from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GistIndex
from django.db.models.signals import post_delete
from pgvector.django import HalfVectorField, HnswIndex

from geoplace.core import database, entries, storage
from geoplace.core.jobs.models import Job, job_failed
from geoplace.core.privacy.models import NoGoArea, areas_changed
from geoplace.vision.dinov2 import WIDTH
from places.recognition.boosted.boosting import SIGNATURE_DIMENSIONS

MOST_TWINS_NAMED = 10


class Place(entries.Entry):
    TASKS = ("index_place", "train_place")

    boundary = models.MultiPolygonField()
    centre = models.PointField(editable=False, help_text="A point inside the boundary, for labels and distances.")
    times_recognised = models.PositiveIntegerField(default=0, editable=False)

    class Meta(entries.Entry.Meta):
        indexes = (
            models.Index(fields=["name"]),
            GistIndex(models.Func("centre", function="geography"), name="place_centres_on_the_globe"),
        )

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.centre = self.boundary.point_on_surface
        self.fingerprint = hashlib.sha256(f"{self.name}\n{self.centre.x:.6f},{self.centre.y:.6f}".encode()).hexdigest()
        super().save(*args, **kwargs)

    @staticmethod
    def refresh_searchable(pk: int | None = None, **signal: Any) -> None:
        """A place answers once it has views, unless it touches a no-go area. With no `pk`, every place is looked at."""
        places = Place.objects.filter(pk=pk) if pk else Place.objects.all()
        answers = models.Exists(View.objects.filter(place=models.OuterRef("pk"))) & ~NoGoArea.covering("boundary")
        with database.catalogue_transaction():
            places.exclude(models.Q(searchable=answers)).update(searchable=answers)

    @staticmethod
    def nearest(lat: float, lon: float, count: int) -> list[tuple[int, float]]:
        """The nearest searchable places, with the distance in metres to each boundary."""
        return database.rows(
            """SELECT id, ST_Distance(boundary::geography, ST_Point(%s, %s, 4326)::geography) FROM places_place
            WHERE searchable ORDER BY centre::geography <-> ST_Point(%s, %s, 4326)::geography LIMIT %s""",
            [lon, lat, lon, lat, count],
        )

    def summary(self) -> str:
        return f"{self.views.count()} views from {self.recordings.count()} recordings"

    @staticmethod
    def twin_names() -> ArraySubquery:
        """For `annotate(twins=...)`: the other places that have one of its files."""
        own = Recording.objects.filter(place=models.OuterRef(models.OuterRef("pk"))).values("sha256")
        shared = Recording.objects.filter(sha256__in=own).exclude(place=models.OuterRef("pk"))
        return ArraySubquery(shared.order_by("place__name").values("place__name").distinct()[:MOST_TWINS_NAMED])

    def remarks(self) -> list[str]:
        twins = getattr(self, "twins", None)
        if twins is None:
            twins = Place.objects.filter(pk=self.pk).values_list(self.twin_names(), flat=True).get()
        warning = "It has the same pictures as “{}”, so the two cannot be told apart unless a photo has a position."
        return super().remarks() + [warning.format(name) for name in twins]


class Recording(entries.AbstractRecording):
    place = models.ForeignKey(Place, models.CASCADE, related_name="recordings")
    indexed = models.BooleanField(default=False, editable=False, help_text="Whether it has had its turn.")
    error = models.TextField(blank=True, editable=False, help_text="Why its last turn failed.")
    replaces = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="+", help_text="It goes once this is indexed."
    )

    @property
    def state(self) -> str:
        return "waiting" if not self.indexed else "failed" if self.error else "ready"


class View(models.Model):
    """One picture of a place that photos are compared with."""

    place = models.ForeignKey(Place, models.CASCADE, related_name="views")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="views")
    image = models.BinaryField(help_text="JPEG, with no metadata.")
    width = models.PositiveSmallIntegerField()
    height = models.PositiveSmallIntegerField()
    backbone = models.CharField(max_length=64, help_text="The model that described it.")
    vector = HalfVectorField(dimensions=WIDTH)
    patch_rows = models.PositiveSmallIntegerField()
    detail = models.BinaryField()
    features = models.BinaryField()

    class Meta:
        indexes = (HnswIndex(name="place_view_vectors", fields=["vector"], opclasses=["halfvec_ip_ops"]),)

    def __str__(self) -> str:
        return f"view {self.pk}"


class Trails(models.Model):
    """A recording condensed for boosting."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True)
    place = models.ForeignKey(Place, models.CASCADE)
    gaussians = models.BinaryField()
    snapshots = models.BinaryField()
    vector = HalfVectorField(dimensions=SIGNATURE_DIMENSIONS, help_text="Finds the recordings with similar trails.")

    class Meta:
        db_table = "places_tracks"
        indexes = (HnswIndex(name="track_signatures", fields=["vector"], opclasses=["halfvec_ip_ops"]),)

    def __str__(self) -> str:
        return f"trails of recording {self.pk}"


class Classifier(models.Model):
    place = models.OneToOneField(Place, models.CASCADE, primary_key=True)
    arrays = models.BinaryField()
    negatives = models.PositiveSmallIntegerField(
        help_text="How many recordings of other places it was trained against."
    )
    challengers = ArrayField(
        models.BigIntegerField(), default=list, help_text="Recordings that it mistook for its own."
    )
    trained = models.DateTimeField()

    def __str__(self) -> str:
        return f"classifier of place {self.pk}"


def stop_waiting(job: Job, error: str, **signal: Any) -> None:
    """What a failed job left undone must not slip in later. A replacement leaves no trace; the others stay listed."""
    if job.task == "index_place":
        with database.catalogue_transaction():
            if not Job.objects.filter(task=job.task, subject=job.subject, pk__gt=job.pk).exists():
                left = Recording.objects.filter(place=job.subject, indexed=False)
                left.filter(replaces__isnull=False).delete()
                left.filter(error="").update(error=error)
                left.update(indexed=True)


areas_changed.connect(Place.refresh_searchable)
post_delete.connect(storage.delete_files, Recording)
job_failed.connect(stop_waiting)
