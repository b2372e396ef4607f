"""How 0.2.0.zip and 0.2.0.json were made. It runs only with release 0.2.0 (commit 18a6a69) and PyAV 18 installed:

    python -P make_0_2_0.py FOLDER

The footage is generated. Fewer patches, keypoints and words than usual keep the backup small, in the same format.
"""

import json
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import shapely
from geoplace.startup import throwaway_installation

with throwaway_installation(), tempfile.TemporaryDirectory() as scratch:
    from django.test import Client
    from geoplace.catalogue import to_geos
    from geoplace.jobs import runner
    from geoplace.privacy.models import NoGoArea
    from geoplace.progress import silent
    from places.catalogue import NewPlace, add_place
    from routes.catalogue import add_route, rebuild

    from geoplace import backup
    from geoplace.media.encoding import write_mp4
    from geoplace.media.video import open_video
    from geoplace.queries import intake, previews
    from geoplace.town import footage
    from geoplace.town.layout import Town, to_lon_lat
    from geoplace.town.render import Lens, Scene
    from geoplace.vision import vlad
    from geoplace.vision.images import shrink, to_jpeg
    from places import indexing
    from places.recognition import samples
    from routes import building as route_building
    from routes import by_appearance
    from routes.models import Route

    vlad.WORDS, vlad.PATCH_DIMENSIONS, previews.VIDEO_PX, previews.IMAGE_PX = 8, 8, 64, 96
    samples.MOST_TRACKS, samples.SNAPSHOT_KEYPOINTS, indexing.KEYPOINTS = 30, 10, 100
    route_building.PATCHES = by_appearance.PATCHES = 100
    route_building.to_jpeg = indexing.to_jpeg = lambda image: to_jpeg(image, 30)
    target, folder, town = Path(sys.argv[1]), Path(scratch), Town(21, blocks=3, landmarks=1)
    scene, building = Scene(town), town.landmarks[0]

    def film(name, junctions, part):
        trip = footage.Trip(junctions, fps=1, lens=Lens(256, 144), part=part)
        poses = footage.film_drive(scene, trip, folder / name, with_track=True)
        write_mp4(folder / name, list(open_video(folder / name).sample(1, 256)), 1, quality=32)
        return folder / name, (folder / name).with_suffix(".gpx"), poses

    photo = folder / "hall.jpg"
    photo.write_bytes(to_jpeg(shrink(footage.still(scene, building), 320), 60))
    outline = shapely.MultiPolygon([shapely.Polygon(to_lon_lat(building.footprint))])
    video, track, poses = film("low.mp4", [(0, 1), (2, 1)], (0.1, 0.55))
    with runner.in_this_process():
        place, _ = add_place(NewPlace("Hall", outline, [photo], "Generated."))
        add_route(Route(name="Low Street"), [video], track)
    with runner.in_this_process():
        answered = [intake.submit(video), intake.submit(photo)]
    area = shapely.box(*to_lon_lat(poses.xy[4] - 3), *to_lon_lat(poses.xy[4] + 3))
    NoGoArea.objects.create(name="Private", boundary=to_geos(shapely.MultiPolygon([area])))

    # Left waiting: a route that is built but not published, a rebuild, a query, and a place's training.
    video, track, _ = film("high.mp4", [(2, 1), (2, 3)], (0.4, 0.55))
    runner.run(add_route(Route(name="High Street"), [video], track)[0].job_id)
    rebuild(Route.objects.get(name="High Street"))
    waiting = intake.submit(photo)
    place.update(job=runner.submit("places.training.train_place", place.pk))

    client = Client(headers={"host": "localhost"})
    seen = {
        "results": {query.token: client.get(f"/api/queries/{query.token}/").json()["result"] for query in answered},
        "waiting": waiting.token,
        "place": client.get("/api/places/1/").json(),
        "route": client.get("/api/routes/1/").json(),
    }
    (target / "0.2.0.json").write_text(json.dumps(seen) + "\n")
    backup.back_up(folder / "backup.zip", silent)
    with ZipFile(folder / "backup.zip") as plain, ZipFile(target / "0.2.0.zip", "w", ZIP_DEFLATED) as deflated:
        for name in plain.namelist():
            deflated.writestr(name, plain.read(name), compresslevel=9)
