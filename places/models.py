from django.contrib.gis.db import models
from django.db.models.signals import post_delete
from pgvector.django import HalfVectorField, HnswIndex

from geoplace import catalogue, storage
from geoplace.vision.dinov2 import WIDTH


class Place(catalogue.Entry):
    boundary = models.MultiPolygonField()
    centre = models.PointField(editable=False, help_text="A point inside the boundary, for labels and distances.")
    times_recognised = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        indexes = (models.Index(fields=["name"]),)

    def save(self, *args: object, **kwargs: object) -> None:
        self.centre = self.boundary.point_on_surface
        super().save(*args, **kwargs)  # type: ignore[arg-type]

    def summary(self) -> str:
        return f"{self.views.count()} views from {self.recordings.count()} recordings"

    def discard_unindexed(self) -> None:
        self.recordings.filter(views=None).delete()
        super().discard_unindexed()


class Recording(catalogue.Recording):
    place = models.ForeignKey(Place, models.CASCADE, related_name="recordings")
    indexed = models.BooleanField(default=False, editable=False)


class View(models.Model):
    """One picture of a place that photos are compared with."""

    place = models.ForeignKey(Place, models.CASCADE, related_name="views")
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="views")
    image = models.BinaryField(help_text="JPEG, with no metadata.")
    vector = HalfVectorField(dimensions=WIDTH)
    patch_rows = models.PositiveSmallIntegerField()
    detail = models.BinaryField()
    features = models.BinaryField()

    class Meta:
        indexes = (HnswIndex(name="place_view_vectors", fields=["vector"], opclasses=["halfvec_ip_ops"]),)

    def __str__(self) -> str:
        return f"view {self.pk}"


post_delete.connect(storage.delete_files, Recording)
