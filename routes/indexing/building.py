"""The job that reads a route's footage: a described frame every few metres, and a THI for each way along it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from django.contrib.gis.geos import LineString, MultiLineString, Point

from geoplace.core import entries
from geoplace.core.database import Lock, catalogue_transaction, locked
from geoplace.core.jobs import runner
from geoplace.foundation import geo
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.parallel import batched, parallel_map
from geoplace.foundation.progress import Progress
from geoplace.media import EQUIRECTANGULAR, files
from geoplace.media.drives import Drive, read_drive
from geoplace.vision.backbone import describe
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.images import to_jpeg
from routes.indexing import publishing, skylines
from routes.localization.facings import PATCHES, Facing, facings_of, source_px
from routes.localization.thi.height_image import HeightImageBuilder, Observation, frame_stride, observe
from routes.models import Draft, Frame, Route
from routes.search import skyline_index

VIDEO_SPACING_M = 5.0
PHOTO_SPACING_M = 2.0
# Beyond this, optical flow loses its points and a building is in too few rows of a THI.
WIDEST_SKYLINE_SPACING_M = 3.5
RESULTS_PER_BATCH = 128


def build_route(route_id: int, progress: Progress) -> None:
    """Build the route's draft beside its live sequences, which answer until `publish_route` switches them."""
    with locked(Lock.ROUTE, route_id):
        draft = Draft.objects.filter(route=route_id, findings__isnull=True).first()
        if draft is None:
            return
        with entries.on_disk(draft.recordings.all()) as paths:
            footage, tracks = files.of_kind(paths, "video", "photo"), files.of_kind(paths, "track")
            drive = read_drive(footage, tracks, draft.settings["offset_s"])
            builder = RouteBuilder(draft, drive)
            builder.read(progress)
        notes = [*drive.notes, *builder.save_skylines()]
        xyz, piece = drive.xyz[builder.keyframes], drive.piece[builder.keyframes]
        draft.findings = {
            "driven_line": MultiLineString(
                list(map(LineString, geo.lines(*geo.to_lat_lon(xyz), piece))), srid=4326
            ).ewkt,
            "length_m": float(geo.steps_m(xyz)[np.diff(piece) == 0].sum()),
            "directions": "both" if builder.spherical else next(iter(builder.sequences)).name,
            "notes": "\n".join(notes),
        }
        with _writing(draft):
            draft.job = runner.submit("publish_route", route_id, timeout_s=publishing.TIMEOUT_S)
            draft.save()


@contextmanager
def _writing(draft: Draft) -> Iterator[None]:
    with catalogue_transaction():
        if not Draft.objects.filter(pk=draft.pk).exists():
            raise runner.CancelledError  # a later change, or a deletion, took the draft and this job away
        yield


class RouteBuilder:
    """Decodes a drive once, for both indexes."""

    def __init__(self, draft: Draft, drive: Drive) -> None:
        self.draft, self.drive, wanted = draft, drive, Route(**draft.settings)
        self.spherical = (wanted.projection or drive.projection) == EQUIRECTANGULAR
        shared = {"route": draft.route, "two_way": self.spherical or wanted.rear_facing, "backbone": BACKBONE}
        with _writing(draft):
            draft.sequences.all().delete()
            self.sequences = {
                facing: draft.sequences.create(view=facing.name, **shared)
                for facing in facings_of(self.spherical, wanted.forward_deg, wanted.rear_facing)
            }
        self.keyframes = drive.every(VIDEO_SPACING_M if drive.frame_interval_s else PHOTO_SPACING_M)
        self.along_m = geo.travelled_m(drive.xyz[self.keyframes])
        self.travel_deg = drive.headings_deg(self.keyframes)
        self.spacing_m = float(np.quantile(geo.steps_m(drive.xyz), 0.75))
        dense = self.spacing_m <= WIDEST_SKYLINE_SPACING_M
        self.skylines = {facing: HeightImageBuilder() for facing in self.sequences if dense and not facing.sideways}

    def read(self, progress: Progress) -> None:
        saved = 0
        for batch in batched(parallel_map(lambda work: work(), self._work(progress)), RESULTS_PER_BATCH):
            with _writing(self.draft):
                saved += len(Frame.objects.bulk_create(result for _, result in batch if isinstance(result, Frame)))
            for facing, result in batch:
                if isinstance(result, Observation):
                    self.skylines[facing].add(result)
        if saved < 2:
            raise GeoPlaceError("Too little of the footage could be decoded to make a route.")

    def save_skylines(self) -> list[str]:
        """Returns a note for each THI that could not be made."""
        faults = [] if self.skylines else [f"its frames are {self.spacing_m:.0f} m apart"]
        for facing, builder in self.skylines.items():
            image = builder.build().reversed() if facing.backwards else builder.build()
            if image.fault:
                faults.append(f"{image.fault} in the {facing.name} view")
                continue
            along_m = self._along_facing(facing, np.interp(image.moments, self.keyframes, self.along_m))
            positions = skyline_index.RowPositions(self.drive.xyz[np.rint(image.moments).astype(int)], along_m)
            skyline = skylines.skyline_of(self.sequences[facing], image, positions)
            with _writing(self.draft):
                skyline.save()
        return [
            f"No skyline image (THI): {fault}. The default method finds this route all the same." for fault in faults
        ]

    def _work(self, progress: Progress) -> Iterator[Callable[[], tuple[Facing, Frame | Observation]]]:
        stride = frame_stride(self.drive.frame_interval_s) if self.drive.frame_interval_s else 1
        stride = max(1, min(stride, int(WIDEST_SKYLINE_SPACING_M / max(self.spacing_m, 1e-3))))
        traced = np.arange(0, len(self.drive.xyz) if self.skylines else 0, stride)
        indexes = {number: index for index, number in enumerate(self.keyframes.tolist())}
        previous: dict[Facing, np.ndarray] = {}
        for number, image in self.drive.images(np.union1d(self.keyframes, traced), source_px(self.spherical)):
            progress(f"Describing {self.draft.route.name}", number / len(self.drive.xyz))
            for facing in self.sequences:
                is_traced = facing in self.skylines and number % stride == 0
                picture = facing.picture(image) if is_traced or number in indexes else image
                if number in indexes:
                    yield partial(self._describe, facing, indexes[number], picture)
                if is_traced:
                    yield partial(self._trace, facing, number, previous.get(facing, picture), picture)
                    previous[facing] = picture

    @staticmethod
    def _trace(facing: Facing, number: int, previous: np.ndarray, picture: np.ndarray) -> tuple[Facing, Observation]:
        return facing, observe(number, previous, picture)

    def _describe(self, facing: Facing, index: int, picture: np.ndarray) -> tuple[Facing, Frame]:
        description = describe(picture, PATCHES)
        lat, lon = geo.to_lat_lon(self.drive.xyz[self.keyframes[index]])
        stated_deg = self.drive.camera_heading_deg[self.keyframes[index]]
        heading_deg = self.travel_deg[index] + facing.turn_deg if self.spherical or np.isnan(stated_deg) else stated_deg
        return facing, Frame(
            sequence=self.sequences[facing],
            number=len(self.keyframes) - 1 - index if facing.backwards else index,
            along_m=float(self._along_facing(facing, self.along_m[index])),
            position=Point(float(lon), float(lat), srid=4326),
            heading_deg=heading_deg % 360,
            image=to_jpeg(picture),
            patch_rows=len(description.detail),
            meaning=description.meaning.tobytes(),
            detail=description.detail.tobytes(),
        )

    def _along_facing(self, facing: Facing, along_m: np.ndarray) -> np.ndarray:
        return self.along_m[-1] - along_m if facing.backwards else along_m
