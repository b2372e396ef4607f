from typing import Any

from django.contrib.gis.db import models
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import connection
from django.db.models.signals import post_delete
from pgvector.django import HalfVectorField, HnswIndex

from geoplace.core import entries, storage
from geoplace.core.privacy.models import areas_changed
from geoplace.media import EQUIRECTANGULAR, PERSPECTIVE
from geoplace.vision.vlad import DIMENSIONS


class Route(entries.Entry):
    TASKS = ("build_route", "publish_route")

    driven_line = models.MultiLineStringField(null=True, editable=False, spatial_index=False)
    line = models.MultiLineStringField(null=True, editable=False, help_text="What may be shown: without no-go areas.")
    length_m = models.FloatField(default=0, editable=False)
    directions = models.CharField(
        max_length=10,
        default="forward",
        editable=False,
        choices=[(name, name) for name in ("forward", "reverse", "both")],
        help_text="Which ways along the line a video that looks ahead is found.",
    )
    fingerprint = models.CharField(max_length=64, editable=False, db_index=True, help_text="Of the footage.")
    offset_s = models.FloatField(
        "time offset (s)",
        validators=[MinValueValidator(-1e9), MaxValueValidator(1e9)],
        null=True,
        blank=True,
        help_text="Seconds from the track's first fix to the start of the video. Leave empty to go by their clocks.",
    )
    projection = models.CharField(
        max_length=20,
        blank=True,
        choices=[("", "as the file says"), (PERSPECTIVE, "ordinary camera"), (EQUIRECTANGULAR, "360°")],
    )
    forward_deg = models.FloatField(
        "forward direction (°)",
        validators=[MinValueValidator(-360), MaxValueValidator(360)],
        default=0,
        help_text="For 360° footage: how far right of the picture's centre the direction of travel lies.",
    )
    rear_facing = models.BooleanField(default=False, help_text="An ordinary camera that looked backwards.")

    @staticmethod
    def refresh_searchable(pks: list[int] | None = None, **signal: Any) -> None:
        """Cut the no-go areas out of these routes' lines, or out of all. What remains answers, if it is indexed."""
        with connection.cursor() as cursor:
            cursor.execute(
                """UPDATE routes_route AS route SET (line, searchable) = (
                    SELECT CASE WHEN NOT ST_IsEmpty(shown) THEN shown END, coalesce(NOT ST_IsEmpty(shown), false)
                        AND EXISTS (SELECT FROM routes_sequence WHERE route_id = route.id AND state = 'live')
                    FROM (SELECT coalesce(ST_Multi(ST_CollectionExtract(
                            ST_Difference(route.driven_line, ST_Union(boundary)), 2)), route.driven_line) AS shown
                        FROM privacy_nogoarea WHERE ST_Intersects(boundary, route.driven_line)) AS cut
                ) WHERE %(pks)s::bigint[] IS NULL OR id = ANY(%(pks)s::bigint[])""",
                {"pks": pks},
            )

    def discard_unindexed(self) -> None:
        if not self.sequences.filter(state=Sequence.State.LIVE).exists():
            self.delete()

    def summary(self) -> str:
        frames = Frame.objects.filter(sequence__route=self, sequence__state=Sequence.State.LIVE)
        return f"{self.length_m:.0f} m in {frames.count()} frames"


class Recording(entries.AbstractRecording):
    route = models.ForeignKey(Route, models.CASCADE, related_name="recordings")


class Sequence(models.Model):
    """A route as seen in one direction. Its frames are in the order that a camera looking that way would meet them."""

    class State(models.TextChoices):
        BUILDING = "building"
        BUILT = "built"
        LIVE = "live"

    route = models.ForeignKey(Route, models.CASCADE, related_name="sequences")
    view = models.CharField(max_length=10, help_text="forward, reverse, left or right.")
    two_way = models.BooleanField(default=False, help_text="Whether a query may well run through it backwards.")
    state = models.CharField(max_length=10, choices=State, default=State.BUILDING)
    backbone = models.CharField(max_length=64, help_text="The model that described its frames.")

    def __str__(self) -> str:
        return f"{self.view} view"


class Frame(models.Model):
    sequence = models.ForeignKey(Sequence, models.CASCADE, related_name="frames", db_index=False)
    number = models.IntegerField()
    along_m = models.FloatField(help_text="The distance from the start of the sequence.")
    position = models.PointField()
    heading_deg = models.FloatField(help_text="Where the view looks.")
    image = models.BinaryField(help_text="JPEG, with no metadata.")
    patch_rows = models.PositiveSmallIntegerField()
    meaning = models.BinaryField()
    detail = models.BinaryField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["sequence", "number"], name="frame_numbers"),)

    def __str__(self) -> str:
        return f"frame {self.number}"


class Vocabulary(models.Model):
    """The words and whitening fitted to the catalogue. A refit is a new row, which goes live when it is complete."""

    live = models.BooleanField(default=False)
    backbone = models.CharField(max_length=64, help_text="The model whose descriptions it was fitted to.")
    descriptor = models.CharField(max_length=64, blank=True, help_text="The SHA-256 of the operator's graph, if any.")
    fitted_frames = models.PositiveIntegerField()
    arrays = models.BinaryField()
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"vocabulary {self.pk}"


class FrameVector(models.Model):
    vocabulary = models.ForeignKey(Vocabulary, models.CASCADE)
    sequence = models.ForeignKey(Sequence, models.CASCADE, db_index=False)
    number = models.IntegerField()
    vector = HalfVectorField(dimensions=DIMENSIONS)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["sequence", "vocabulary", "number"], name="vector_numbers"),)
        indexes = (HnswIndex(name="frame_vectors", fields=["vector"], opclasses=["halfvec_ip_ops"]),)

    def __str__(self) -> str:
        return f"vector {self.number}"


class Skyline(models.Model):
    """A sequence's Temporal Height Image (THI), with its Affine SIFT features."""

    sequence = models.OneToOneField(Sequence, models.CASCADE, primary_key=True)
    rows = models.PositiveIntegerField()
    picture = models.BinaryField(help_text="PNG.")
    positions = models.BinaryField()
    features = models.BinaryField()
    feature_count = models.PositiveIntegerField()
    words = models.BinaryField(default=b"", help_text="Of the one SkylineVocabulary; empty until it is indexed.")

    def __str__(self) -> str:
        return f"THI of {self.rows} rows"


class SkylineVocabulary(models.Model):
    sampled = models.PositiveIntegerField(help_text="How many features it was fitted to.")
    arrays = models.BinaryField()
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"skyline vocabulary {self.pk}"


areas_changed.connect(Route.refresh_searchable)
post_delete.connect(storage.delete_files, Recording)
