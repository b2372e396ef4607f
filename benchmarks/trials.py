"""Ask each query of a suite, also with parts of the catalogue taken out, and keep the evidence with its truth."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from django.db import connection, transaction
from scipy.spatial.distance import cdist

from benchmarks import common
from benchmarks.fitting import Trial
from geoplace.core import database
from geoplace.core.jobs import runner
from geoplace.foundation import geo
from geoplace.foundation.progress import silent
from geoplace.media import files
from geoplace.media.photos import open_photo
from geoplace.media.video import TimedImage, open_video
from geoplace.operations.evaluation import RIGHT_M, WRONG_M, route_truth
from geoplace.vision.framing import Orientation
from places.editing import add_place, read_places
from places.indexing.building import views_of
from places.models import Place, View
from places.recognition.ranking import IMAGE_PX
from places.search import by_appearance as place_search
from routes.localization.facings import facings_of
from routes.localization.hypotheses import RIVALS, Reading, hypotheses
from routes.search import reading
from routes.search.by_appearance import sampled

EXCERPT_FRAMES = 4
SHORT_ROUTES_FRAMES = (8, 16, 40, 40)
STILL_EVERY = 3
SMALL_CATALOGUES = (1, 2, 4, 8)


def index(suite: Path) -> None:
    common.empty_catalogue()
    if not (suite / "places.csv").exists():
        paths = files.natural_order((suite / "reference").iterdir())
        common.add_routes([path for path in paths if path.is_dir() or files.kind_of(path) == "video"])
        return
    # The default method needs only the views, and boosting would take ten times as long.
    with runner.held_back():
        for given in read_places(suite / "places.csv"):
            for recording in add_place(given).entry.recordings.all():
                pictures = [open_photo(Path(recording.file.path)).image(IMAGE_PX)]
                View.objects.bulk_create(views_of(recording, pictures))
    Place.refresh_searchable()


def trials_of(suite: Path) -> list[Trial]:
    index(suite)
    return list(_place_trials(suite) if (suite / "places.csv").exists() else _route_trials(suite))


def _route_trials(suite: Path) -> Iterator[Trial]:
    rows = database.rows(
        """SELECT routes_framevector.id, sequence_id, ST_Y(position), ST_X(position)
        FROM routes_framevector JOIN routes_frame USING (sequence_id, number) ORDER BY sequence_id, number"""
    )
    vectors, sequences, lat, lon = (np.array(column) for column in zip(*rows, strict=True))
    xyz, random = geo.to_xyz(lat, lon), np.random.default_rng(0)

    def around(frame: int, count: int) -> np.ndarray:
        return 2 * np.abs(np.arange(len(vectors)) - frame) <= count

    def read(model: str, frames: Sequence[TimedImage], truth: np.ndarray, kept: np.ndarray) -> Trial:
        with _only("routes_framevector", "id", vectors[kept]):
            seen = reading.Reader(facings_of(False), Orientation(), None).read(frames)
        true_xyz = geo.interpolate([each.time_s for each in seen.moments], truth[:, 0], geo.to_xyz(*truth[:, 1:3].T))
        return _route_trial(model, seen, true_xyz, bool((cdist(true_xyz, xyz[kept]) <= WRONG_M).any()))

    for clip, truth in route_truth(suite).items():
        frames = list(sampled(open_video(suite / "query" / clip), silent))
        true_xyz = geo.interpolate([frame.time_s for frame in frames], truth[:, 0], geo.to_xyz(*truth[:, 1:3].T))
        apart_m, everything = cdist(true_xyz, xyz), np.ones(len(vectors), bool)
        catalogues = [everything, *(around(random.choice(len(vectors)), each) for each in SHORT_ROUTES_FRAMES)]
        if is_known := apart_m.min() <= RIGHT_M:
            own_route = sequences == np.bincount(sequences[apart_m.argmin(axis=1)]).argmax()
            halves = [part.min(axis=0) > RIGHT_M for part in np.array_split(apart_m, 2)]
            catalogues += [apart_m.min(axis=0) > WRONG_M, halves[0], own_route & halves[1], own_route]
        excerpts = [
            ("journey", slice(at, at + EXCERPT_FRAMES))
            for at in range(0, len(frames) - EXCERPT_FRAMES, 2 * EXCERPT_FRAMES)
        ] + [("still", slice(at, at + 1)) for at in range(0, len(frames), STILL_EVERY)]
        with _remembering(reading, "describe"):
            for kept in catalogues:
                yield read("journey", frames, truth, kept)
            # The start of the clip, in a catalogue of one very short route: its own, and any other.
            for frame in [random.choice(len(vectors)), *[apart_m[0].argmin()] * int(is_known)]:
                kept = around(frame, SHORT_ROUTES_FRAMES[0]) & (sequences == sequences[frame])
                yield read("journey", frames[:EXCERPT_FRAMES], truth, kept)
                yield read("still", frames[:1], truth, kept)
            for model, part in excerpts:
                yield read(model, frames[part], truth, everything)
                if is_known:
                    yield read(model, frames[part], truth, apart_m[part].min(axis=0) > WRONG_M)


def _route_trial(model: str, seen: Reading, true_xyz: np.ndarray, is_known: bool) -> Trial:
    shape = (len(true_xyz), RIVALS)
    evidence, errors_m = dict[str, np.ndarray](), np.full(shape, np.inf)
    for each in hypotheses(seen):
        errors_m[each.moments, each.rank] = np.linalg.norm(each.xyz - true_xyz[each.moments], axis=1)
        for name, values in each.evidence.items():
            evidence.setdefault(name, np.zeros(shape))[each.moments, each.rank] = values
    return Trial(model, evidence, np.isfinite(errors_m), errors_m <= WRONG_M, errors_m, is_known)


def _place_trials(suite: Path) -> Iterator[Trial]:
    places, random = dict(Place.objects.values_list("name", "pk")), np.random.default_rng(0)
    for path, name in common.truth_of(suite).items():
        image, own = open_photo(path).image(IMAGE_PX), [places[name]] if name else []
        others = random.permutation([pk for pk in places.values() if pk not in own]).tolist()
        few = random.choice(SMALL_CATALOGUES)
        with _remembering(place_search, "describe"), _remembering(place_search.sift, "detect"):
            for kept in [own + others, (own + others)[:few], *([others, others[:few]] if own else [])]:
                with _only("places_view", "place_id", np.array(kept)):
                    ranked = sorted(place_search.candidates_for(image, 1, []), key=lambda each: -each.score)[:RIVALS]
                padded = (ranked * RIVALS)[:RIVALS]
                present = np.arange(RIVALS)[None] < len(ranked)
                evidence = {key: np.array([[each.evidence[key] for each in padded]]) for key in ranked[0].evidence}
                right = present & [each.place_id in own for each in padded]
                yield Trial("place", evidence, present, right, np.zeros(right.shape), kept[0] in own)


@contextmanager
def _only(table: str, column: str, kept: np.ndarray) -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE NOT {column} = ANY(%s::bigint[])", [kept.tolist()])
        yield
        transaction.set_rollback(True)


def _remembering(module: Any, name: str) -> Any:
    """Within the block, this function of a picture works on each picture once."""
    work: Callable[..., Any] = getattr(module, name)
    done: dict[bytes, Any] = {}

    def once(picture: np.ndarray, *arguments: Any, **options: Any) -> Any:
        if (key := picture.tobytes()) not in done:
            done[key] = work(picture, *arguments, **options)
        return done[key]

    return mock.patch.object(module, name, once)
