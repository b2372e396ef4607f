"""Candidate reference frames from the database: the nearest vectors, widened along their routes."""

from collections import defaultdict

import numpy as np

from geoplace.core import database
from geoplace.foundation import geo
from geoplace.foundation.vicinity import MOST_FAVOUR, Vicinity
from geoplace.vision.backbone import patches_from_bytes
from routes.localization.references import References

NEAREST_FRAMES = 20
BLOCK_FRAMES = 16
# Bounds the work on a stretch of video, however large the catalogue is.
MOST_BLOCKS = 128
NEARBY_FRAMES = database.EXACT_SEARCH_ROWS - 1
# No street looks the same from two positions. Frames that do are a title card, a blank or a frozen picture.
FROZEN_SIMILARITY = 0.95
LIVE = "(SELECT draft_id FROM routes_sequence WHERE routes_sequence.id = sequence_id) IS NULL"


def candidates(
    vocabulary_id: int, vectors: np.ndarray, near: Vicinity | None = None
) -> tuple[References, np.ndarray, np.ndarray]:
    """The frames worth aligning these vectors to, sorted along their sequences; their vectors; and which are near."""
    condition = f"vocabulary_id = {vocabulary_id:d} AND {LIVE}"
    hits = database.nearest("routes_framevector", "sequence_id, number", condition, vectors, NEAREST_FRAMES)
    blocks = _best_blocks(hits)
    if near:
        # Among the frames of a whole city, those of one neighbourhood may never come up.
        closest = f"""(SELECT pooled.* FROM routes_framevector AS pooled JOIN (SELECT sequence_id, number
            FROM routes_frame ORDER BY position <-> ST_Point({near.lon:f}, {near.lat:f}, 4326) LIMIT {NEARBY_FRAMES}
            ) AS frame USING (sequence_id, number)) AS nearby"""
        hits = database.nearest(closest, "sequence_id, number", condition, vectors, NEAREST_FRAMES)
        blocks = list({*blocks, *_best_blocks(hits)})
    rows = database.rows(
        """SELECT frame.sequence_id, frame.number, along_m, ST_Y(position), ST_X(position), two_way,
            halfvec_send(vector)
        FROM unnest(%s::bigint[], %s::int[]) AS block(sequence_id, first)
        JOIN routes_sequence ON routes_sequence.id = block.sequence_id,
        LATERAL (SELECT sequence_id, number, along_m, position FROM routes_frame
            WHERE sequence_id = block.sequence_id AND number BETWEEN first AND first + %s OFFSET 0) AS frame,
        LATERAL (SELECT vector FROM routes_framevector
            WHERE sequence_id = frame.sequence_id AND vocabulary_id = %s AND number = frame.number LIMIT 1) AS pooled
        ORDER BY 1, 2""",
        [
            [sequence for sequence, _ in blocks],
            [block * BLOCK_FRAMES for _, block in blocks],
            BLOCK_FRAMES - 1,
            vocabulary_id,
        ],
    )
    if not rows:
        return References.none(), vectors[:0], np.zeros(0, bool)
    *columns, packed = zip(*rows, strict=True)
    sequence, number, along_m, lat, lon, two_way = map(np.array, columns)
    references = References(sequence, number, along_m, geo.to_xyz(lat, lon), two_way)
    theirs = np.array(list(map(database.vector_from_binary, packed)))
    is_near = near.favour(near.distances_m(references.xyz)) > 1 / MOST_FAVOUR if near else np.zeros(len(rows), bool)
    repeats = (np.diff(sequence) == 0) & ((theirs[1:] * theirs[:-1]).sum(axis=1) > FROZEN_SIMILARITY)
    moving = ~(np.append(repeats, False) | np.append(False, repeats))
    return references[moving], theirs[moving], is_near[moving]


def _best_blocks(hits: list[tuple]) -> list[tuple[int, int]]:
    votes: dict[tuple[int, int], float] = defaultdict(float)
    for _, similarity, sequence, number in hits:
        for block in (-1, 0, 0, 1):
            votes[sequence, number // BLOCK_FRAMES + block] += max(similarity, 0) ** 2
    return sorted((block for block in votes if block[1] >= 0), key=lambda block: -votes[block])[:MOST_BLOCKS]


def details(references: References) -> list[np.ndarray]:
    rows = database.rows(
        """SELECT detail, patch_rows
        FROM unnest(%s::bigint[], %s::int[]) WITH ORDINALITY AS wanted(sequence_id, number, place)
        LEFT JOIN routes_frame USING (sequence_id, number) ORDER BY place""",
        [references.sequence.tolist(), references.number.tolist()],
    )
    return [patches_from_bytes(content, height) for content, height in rows]
