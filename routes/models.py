import hashlib
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from django.contrib.gis.db import models
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import connection
from django.db.models.functions import Coalesce
from django.db.models.signals import post_delete
from pgvector.django import HalfVectorField, HnswIndex

from geoplace.core import entries, storage
from geoplace.core.database import catalogue_transaction
from geoplace.core.jobs.models import Job, job_failed
from geoplace.core.privacy.models import areas_changed
from geoplace.media import EQUIRECTANGULAR, PERSPECTIVE, files
from geoplace.vision.pooling import DIMENSIONS

SETTINGS = ("offset_s", "projection", "forward_deg", "rear_facing")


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
    twins = models.ManyToManyField("self", editable=False, help_text="Routes elsewhere with the same pictures.")

    @staticmethod
    def refresh_searchable(pks: list[int] | None = None, **signal: Any) -> None:
        """Cut the no-go areas out of these routes' lines, or out of all. What remains answers, if it is indexed."""
        with catalogue_transaction(), connection.cursor() as cursor:
            cursor.execute(
                """UPDATE routes_route AS route SET (line, searchable) = (
                    SELECT CASE WHEN NOT ST_IsEmpty(shown) THEN shown END, coalesce(NOT ST_IsEmpty(shown), false)
                        AND EXISTS (SELECT FROM routes_sequence WHERE route_id = route.id AND draft_id IS NULL)
                    FROM (SELECT coalesce(ST_Multi(ST_CollectionExtract(
                            ST_Difference(route.driven_line, ST_Union(boundary)), 2)), route.driven_line) AS shown
                        FROM privacy_nogoarea WHERE ST_Intersects(boundary, route.driven_line)) AS cut
                ) WHERE %(pks)s::bigint[] IS NULL OR id = ANY(%(pks)s::bigint[])""",
                {"pks": pks},
            )

    @property
    def is_live(self) -> bool:
        return self.sequences.filter(draft=None).exists()

    def wanted_settings(self) -> dict[str, Any]:
        """With the changes that are being built."""
        return self.draft.settings if hasattr(self, "draft") else {name: getattr(self, name) for name in SETTINGS}

    def wanted_recordings(self) -> models.QuerySet["Recording"]:
        return self.draft.recordings.all() if hasattr(self, "draft") else self.recordings.filter(live=True)

    def remarks(self) -> list[str]:
        warning = "It has the same pictures as “{}”, which lies elsewhere, so a video of them gives only leads."
        return super().remarks() + [warning.format(twin.name) for twin in self.twins.all()]

    def summary(self) -> str:
        frames = Frame.objects.filter(sequence__route=self, sequence__draft=None)
        return f"{self.length_m:.0f} m in {frames.count()} frames"


class Recording(entries.AbstractRecording):
    route = models.ForeignKey(Route, models.CASCADE, related_name="recordings")
    live = models.BooleanField(
        default=False, editable=False, help_text="If not, it belongs to the route's draft alone."
    )
    rank = models.BigIntegerField(null=True, editable=False, help_text="A replacement's place in the order of files.")

    error = ""  # a route's files are read together, so a failure is the route's

    class Meta:
        ordering = (Coalesce("rank", "pk"), "pk")

    @property
    def state(self) -> str:
        draft = getattr(self.route, "draft", None)
        return "waiting" if not self.live else "leaving" if draft and not draft.recordings.contains(self) else "ready"


class Draft(models.Model):
    """The next state of a route. It is built beside the live one, and takes over in one step or leaves no trace."""

    route = models.OneToOneField(Route, models.CASCADE)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="The one whose turn it is.")
    settings = models.JSONField()
    recordings = models.ManyToManyField(Recording, related_name="+")
    findings = models.JSONField(null=True, help_text="Once it is built: values for the route's other columns.")

    def __str__(self) -> str:
        return f"draft of route {self.route_id}"

    def take_over(self) -> None:
        """Call it within a `catalogue_transaction`."""
        route, recordings = self.route, list(self.recordings.all())
        fingerprint = fingerprint_of((recording.name, recording.sha256) for recording in recordings)
        is_taken = Route.objects.filter(fingerprint=fingerprint).exclude(pk=route.pk).exists()
        route.update(**self.settings, **self.findings or {}, fingerprint="" if is_taken else fingerprint)
        route.recordings.exclude(pk__in=[recording.pk for recording in recordings]).delete()
        route.recordings.update(live=True)
        if self.findings:
            route.sequences.filter(draft=None).delete()
            self.sequences.update(draft=None)
            Route.refresh_searchable([route.pk])
        self.delete()

    def discard(self) -> None:
        """A route that never went live has nothing to go back to. It keeps what was given, to be corrected."""
        if self.route.is_live:
            self.route.recordings.filter(live=False).delete()
            self.delete()
        else:
            self.findings = None
            self.take_over()


def fingerprint_of(recordings: Iterable[tuple[str, str]]) -> str:
    """From names and digests. A route is its footage, whatever its track."""
    digests = sorted(digest for name, digest in recordings if files.kind_of(PurePath(name)) != "track")
    return hashlib.sha256("".join(digests).encode()).hexdigest()


class Sequence(models.Model):
    """A route as seen in one direction. Its frames are in the order that a camera looking that way would meet them."""

    route = models.ForeignKey(Route, models.CASCADE, related_name="sequences")
    draft = models.ForeignKey(
        Draft, models.CASCADE, null=True, related_name="sequences", help_text="With none, it is live."
    )
    view = models.CharField(max_length=10, help_text="forward, reverse, left or right.")
    two_way = models.BooleanField(default=False, help_text="Whether a query may well run through it backwards.")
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
    """The whitenings fitted to the catalogue. A refit is a new row, which goes live when it is complete."""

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


def discard_draft(job: Job, **signal: Any) -> None:
    if job.task in Route.TASKS:
        with catalogue_transaction():
            for draft in Draft.objects.filter(job=job):
                draft.discard()


job_failed.connect(discard_draft)
areas_changed.connect(Route.refresh_searchable)
post_delete.connect(storage.delete_files, Recording)
