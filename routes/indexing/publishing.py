"""The jobs that make built routes searchable, refitting the vocabulary when the catalogue has outgrown it."""

from contextlib import suppress

import numpy as np
from django.db import connection
from django.db.models import Q, QuerySet

from geoplace.core.database import Lock, catalogue_transaction, locked, vector_text
from geoplace.core.jobs import runner
from geoplace.foundation.errors import GeoPlaceError
from geoplace.foundation.parallel import batched
from geoplace.foundation.progress import Progress
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.pooling import DIMENSIONS
from routes.indexing import fitting, skylines
from routes.indexing.fitting import FRAMES_PER_BATCH
from routes.indexing.twins import twins_of
from routes.models import Draft, Frame, Route, Sequence, Skyline, Vocabulary
from routes.search import encoders

FITTING_SAMPLE = 3000
TIMEOUT_S = 7 * 24 * 3600  # another descriptor means describing every frame again


def reindex_if_due() -> None:
    """Queue a new index if the operator has named another descriptor, or an upgrade has discarded the old one."""
    if (current := Vocabulary.objects.defer("arrays").filter(live=True).first()) is None:
        return
    with suppress(GeoPlaceError):  # the job reports it
        if current.backbone and fitting.wanted_descriptor(current.descriptor) == current.descriptor:
            return
    runner.submit("reindex_routes", 0, timeout_s=TIMEOUT_S)


def renew_if_discarded(progress: Progress) -> None:
    """An upgrade may discard the vocabulary. The frames are kept, so whoever needs it first fits it again."""
    if Vocabulary.objects.filter(live=True, backbone="").exists():
        reindex_routes(0, progress)


def reindex_routes(_: int, progress: Progress) -> None:
    with locked(Lock.ROUTE_INDEX):
        _publish(progress)


def publish_route(route_id: int, progress: Progress) -> None:
    """The first of a batch publishes all that wait, so that the vocabulary is fitted once."""
    with locked(Lock.ROUTE_INDEX):
        if Draft.objects.filter(route=route_id, findings__isnull=False).exists():
            _publish(progress)


def _publish(progress: Progress) -> None:
    Vocabulary.objects.filter(live=False).delete()
    drafts = dict(Draft.objects.filter(findings__isnull=False).values_list("pk", "route"))
    # Sequences that are to be replaced are indexed too, since their draft may be taken back meanwhile.
    sequences = list(Sequence.objects.filter(Q(draft=None) | Q(draft__in=drafts)).values_list("pk", flat=True))
    frames = Frame.objects.filter(sequence__in=sequences, sequence__backbone=BACKBONE)
    coming = frames.exclude(sequence__draft=None, sequence__route__in=drafts.values())
    if not coming.exists():
        return
    vocabulary = Vocabulary.objects.defer("arrays").filter(live=True).first()
    descriptor = fitting.wanted_descriptor(vocabulary.descriptor if vocabulary else "")
    if (
        vocabulary
        and (vocabulary.backbone, vocabulary.descriptor) == (BACKBONE, descriptor)
        and not (drafts and _refit_is_due(vocabulary.fitted_frames, coming))
    ):
        frames = frames.filter(sequence__draft__in=drafts)
    else:
        progress("Fitting the vocabulary", 0)
        every = np.array(coming.order_by("sequence", "number").values_list("pk", flat=True))
        chosen = np.random.default_rng(0).permutation(every)[:FITTING_SAMPLE].tolist()
        vocabulary = fitting.fit(Frame.objects.filter(pk__in=chosen), descriptor)
    _encode(vocabulary, frames, progress)
    words = skylines.assign_words(Skyline.objects.filter(sequence__in=sequences), progress)
    twins = {route: twins_of(draft, vocabulary.pk) for draft, route in drafts.items()}
    with catalogue_transaction():
        skylines.switch(*words)
        for draft in Draft.objects.filter(pk__in=drafts):
            draft.take_over()
            draft.route.twins.set(Route.objects.filter(pk__in=twins[draft.route_id]))
            runner.finish(draft.job_id)
        Vocabulary.objects.exclude(pk=vocabulary.pk).delete()
        Vocabulary.objects.filter(pk=vocabulary.pk).update(live=True)


def _refit_is_due(fitted_frames: int, frames: QuerySet[Frame]) -> bool:
    # With fewer frames than dimensions, the whitening is blind to whatever a new route adds.
    return fitted_frames < DIMENSIONS or (fitted_frames < FITTING_SAMPLE and frames.count() >= 2 * fitted_frames)


def _encode(vocabulary: Vocabulary, frames: QuerySet[Frame], progress: Progress) -> None:
    encoder, total = encoders.load_encoder(vocabulary.pk, vocabulary.created), frames.count()
    for done, batch in enumerate(batched(fitting.stored_raws(frames, vocabulary.descriptor), FRAMES_PER_BATCH)):
        progress("Building the index", done * FRAMES_PER_BATCH / total)
        sequences, numbers, raws = zip(*batch, strict=True)
        vectors = [vector_text(row) for row in encoder.fitted.encode(raws)]
        with catalogue_transaction(), connection.cursor() as cursor:
            # The join skips a route that a curator deletes meanwhile; the conflict, what an earlier attempt wrote.
            cursor.execute(
                """INSERT INTO routes_framevector (vocabulary_id, sequence_id, number, vector)
                SELECT %s, new.* FROM unnest(%s, %s, %s::halfvec[]) AS new(sequence_id, number, vector)
                JOIN routes_sequence ON routes_sequence.id = new.sequence_id
                ON CONFLICT DO NOTHING""",
                [vocabulary.pk, list(sequences), list(numbers), vectors],
            )
