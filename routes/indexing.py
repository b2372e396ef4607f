"""The job that makes built routes searchable, refitting the vocabulary when the catalogue has outgrown it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from django.db import connection, transaction
from django.db.models import QuerySet

from geoplace.database import Lock, locked, vector_text
from geoplace.parallel import batched
from geoplace.progress import Progress
from geoplace.vision.backbone import patches_from_bytes
from geoplace.vision.vlad import DIMENSIONS, Vlad, fit_vlad
from routes import skyline_index
from routes.models import Frame, Route, Sequence, Skyline, Vocabulary

FITTING_SAMPLE = 3000
FRAMES_PER_BATCH = 128


def publish(_: int, progress: Progress) -> None:
    with locked(Lock.ROUTE_INDEX):
        Vocabulary.objects.filter(live=False).delete()
        states = Sequence.objects.exclude(state=Sequence.State.BUILDING).order_by("pk")
        built = dict(states.filter(state=Sequence.State.BUILT).values_list("pk", "route_id"))
        if not built:
            return
        kept = states.exclude(route__in=built.values()).filter(state=Sequence.State.LIVE) | states.filter(pk__in=built)
        sequences = list(kept.values_list("pk", flat=True))
        frames = Frame.objects.filter(sequence__in=sequences)
        vocabulary = Vocabulary.objects.defer("arrays").filter(live=True).first()
        if vocabulary is None or _refit_is_due(vocabulary.fitted_frames, frames):
            progress("Fitting the vocabulary", 0)
            vocabulary = _fit(frames)
        else:
            frames = frames.filter(sequence__in=built)
        _encode(vocabulary, frames, progress)
        words = skyline_index.assign_words(Skyline.objects.filter(sequence__in=sequences), progress)
        with transaction.atomic():
            skyline_index.switch(*words)
            Sequence.objects.filter(route__in=built.values(), state=Sequence.State.LIVE).delete()
            Sequence.objects.filter(pk__in=built).update(state=Sequence.State.LIVE)
            Route.objects.filter(sequences__in=built).update(searchable=True)
            Vocabulary.objects.exclude(pk=vocabulary.pk).delete()
            Vocabulary.objects.filter(pk=vocabulary.pk).update(live=True)


def live_vocabulary() -> tuple[int, Vlad] | None:
    found = Vocabulary.objects.filter(live=True).values_list("pk", "created").first()
    return (found[0], _load(*found)) if found else None


@lru_cache(maxsize=1)
def _load(vocabulary_id: int, created: object) -> Vlad:
    """`created` is part of the key because a restored backup uses the same numbers again."""
    return Vlad.unpack(Vocabulary.objects.get(pk=vocabulary_id).arrays)


def _refit_is_due(fitted_frames: int, frames: QuerySet[Frame]) -> bool:
    # With fewer frames than dimensions, the whitening is blind to whatever a new route adds.
    return fitted_frames < DIMENSIONS or (fitted_frames < FITTING_SAMPLE and frames.count() >= 2 * fitted_frames)


def _fit(frames: QuerySet[Frame]) -> Vocabulary:
    every = np.array(frames.order_by("sequence", "number").values_list("pk", flat=True))
    chosen = np.random.default_rng(0).permutation(every)[:FITTING_SAMPLE].tolist()
    sample = [codes for _, _, codes in _codes(Frame.objects.filter(pk__in=chosen))]
    return Vocabulary.objects.create(fitted_frames=len(sample), arrays=fit_vlad(sample).pack())


def _codes(frames: QuerySet[Frame]) -> Iterator[tuple[int, int, np.ndarray]]:
    for batch in batched(frames.order_by("sequence", "number").values_list("pk", flat=True), FRAMES_PER_BATCH):
        rows = Frame.objects.filter(pk__in=batch).order_by("sequence", "number")
        for sequence, number, height, *signs in rows.values_list(
            "sequence", "number", "patch_rows", "meaning", "detail"
        ):
            yield sequence, number, np.concatenate([patches_from_bytes(part, height) for part in signs], axis=-1)


def _encode(vocabulary: Vocabulary, frames: QuerySet[Frame], progress: Progress) -> None:
    vlad, total = _load(vocabulary.pk, vocabulary.created), frames.count()
    for done, batch in enumerate(batched(_codes(frames), FRAMES_PER_BATCH)):
        progress("Building the index", done * FRAMES_PER_BATCH / total)
        sequences, numbers, codes = zip(*batch, strict=True)
        with connection.cursor() as cursor:
            # The join skips a route that a curator deletes meanwhile; the conflict, what an earlier attempt wrote.
            cursor.execute(
                """INSERT INTO routes_framevector (vocabulary_id, sequence_id, number, vector)
                SELECT %s, new.* FROM unnest(%s, %s, %s::halfvec[]) AS new(sequence_id, number, vector)
                JOIN routes_sequence ON routes_sequence.id = new.sequence_id FOR KEY SHARE OF routes_sequence
                ON CONFLICT DO NOTHING""",
                [vocabulary.pk, list(sequences), list(numbers), [vector_text(row) for row in vlad.encode(codes)]],
            )
