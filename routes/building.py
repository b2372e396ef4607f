"""The job that reads a route's footage and keeps a described frame every few metres."""

from collections.abc import Iterator

import numpy as np
from django.contrib.gis.geos import LineString, MultiLineString, Point
from django.db import transaction

from geoplace import catalogue, geo
from geoplace.database import Lock, locked
from geoplace.errors import GeoPlaceError
from geoplace.jobs import runner
from geoplace.media import EQUIRECTANGULAR, files
from geoplace.media.drives import Drive, read_drive
from geoplace.parallel import batched, parallel_map
from geoplace.progress import Progress
from geoplace.vision.backbone import describe
from geoplace.vision.images import to_jpeg
from routes import indexing
from routes.localization.views import PATCHES, View, source_px, views_of
from routes.models import Frame, Route, Sequence

VIDEO_SPACING_M = 5.0
PHOTO_SPACING_M = 2.0
FRAMES_PER_INSERT = 64


def build_route(route_id: int, progress: Progress) -> None:
    """Build new sequences beside the live ones, which answer until `indexing.publish` switches them."""
    with locked(Lock.ROUTE, route_id):
        route = Route.objects.filter(pk=route_id).first()
        if route is None:
            return
        unfinished = route.sequences.filter(state=Sequence.State.BUILDING)
        unfinished.delete()
        with catalogue.on_disk(route.recordings.all()) as paths:
            drive = read_drive(files.of_kind(paths, "video", "photo"), files.of_kind(paths, "track"), route.offset_s)
            numbers = drive.every(VIDEO_SPACING_M if drive.is_video else PHOTO_SPACING_M)
            saved = 0
            for batch in batched(_frames(route, drive, numbers, progress), FRAMES_PER_INSERT):
                saved += len(Frame.objects.bulk_create(batch))
        if saved < 2:
            raise GeoPlaceError("Too little of the footage could be decoded to make a route.")
        parts = geo.lines(*geo.to_lat_lon(drive.xyz[numbers]), drive.piece[numbers])
        length_m = geo.steps_m(drive.xyz[numbers])[np.diff(drive.piece[numbers]) == 0].sum()
        with locked(Lock.ROUTE_INDEX), transaction.atomic():
            route.sequences.filter(state=Sequence.State.BUILT).delete()
            unfinished.update(state=Sequence.State.BUILT)
            route.update(
                line=MultiLineString([LineString(part) for part in parts], srid=4326),
                length_m=float(length_m),
                notes="\n".join(drive.notes),
                job=runner.submit(indexing.publish, 0),
            )


def _frames(route: Route, drive: Drive, numbers: np.ndarray, progress: Progress) -> Iterator[Frame]:
    spherical = (route.projection or drive.projection) == EQUIRECTANGULAR
    views = views_of(spherical, route.forward_deg, route.rear_facing)
    sequences = {view: route.sequences.create(view=view.name, two_way=spherical or route.rear_facing) for view in views}
    along_m, travel_deg = geo.travelled_m(drive.xyz[numbers]), drive.headings_deg(numbers)
    camera_deg = drive.camera_heading_deg[numbers]
    lat, lon = geo.to_lat_lon(drive.xyz[numbers])

    def frame(item: tuple[int, np.ndarray, View]) -> Frame:
        index, image, view = item
        picture = view.picture(image)
        description = describe(picture, PATCHES)
        stated = not spherical and np.isfinite(camera_deg[index])
        return Frame(
            sequence=sequences[view],
            number=len(numbers) - 1 - index if view.backwards else index,
            along_m=along_m[-1] - along_m[index] if view.backwards else along_m[index],
            position=Point(float(lon[index]), float(lat[index]), srid=4326),
            heading_deg=(camera_deg[index] if stated else travel_deg[index] + view.turn_deg) % 360,
            image=to_jpeg(picture),
            patch_rows=len(description.detail),
            meaning=description.meaning.tobytes(),
            detail=description.detail.tobytes(),
        )

    def items() -> Iterator[tuple[int, np.ndarray, View]]:
        for number, image in drive.images(numbers, source_px(spherical)):
            index = int(np.searchsorted(numbers, number))
            progress(f"Describing {route.name}", index / len(numbers))
            yield from ((index, image, view) for view in views)

    return parallel_map(frame, items())
