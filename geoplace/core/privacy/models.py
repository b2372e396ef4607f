import shapely
from django.contrib.gis.db import models
from django.contrib.gis.geos import Polygon
from django.db.models.signals import post_delete, post_save
from django.dispatch import Signal

# Sent within the transaction that adds, changes or deletes an area. Places and routes then hide or show themselves.
areas_changed = Signal()


class NoGoArea(models.Model):
    name = models.CharField(max_length=200, help_text="Only curators see it.")
    boundary = models.MultiPolygonField()

    class Meta:
        verbose_name = "no-go area"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def covering(cls, column: str) -> models.Exists:
        """For filters: whether the row's geometry touches an area."""
        return models.Exists(cls.objects.filter(boundary__intersects=models.OuterRef(column)))

    @classmethod
    def union_near(cls, geometry: shapely.Geometry) -> shapely.Geometry:
        """Of the areas within the geometry's bounding box."""
        areas = cls.objects.filter(boundary__bboverlaps=Polygon.from_bbox(geometry.bounds))
        return shapely.union_all([shapely.from_wkb(bytes(area.boundary.wkb)) for area in areas])


post_save.connect(lambda **signal: areas_changed.send(NoGoArea), NoGoArea, weak=False)
post_delete.connect(lambda **signal: areas_changed.send(NoGoArea), NoGoArea, weak=False)
