"""Candidate reference frames from the database: the nearest vectors, widened along their routes."""

from collections import defaultdict

import numpy as np

from geoplace.core import database
from geoplace.foundation import geo
from geoplace.vision.backbone import patches_from_bytes
from routes.localization.references import References

NEAREST_FRAMES = 20
BLOCK_FRAMES = 16
# Bounds the work on a stretch of video, however large the catalogue is.
MOST_BLOCKS = 128


def candidates(vocabulary_id: int, vectors: np.ndarray) -> tuple[References, np.ndarray]:
    """The frames worth aligning these query vectors to, sorted along their sequences, and their vectors."""
    live = "(SELECT draft_id FROM routes_sequence WHERE routes_sequence.id = sequence_id) IS NULL"
    votes: dict[tuple[int, int], float] = defaultdict(float)
    hits = database.nearest(
        "routes_framevector",
        "sequence_id, number",
        f"vocabulary_id = {vocabulary_id:d} AND {live}",
        vectors,
        NEAREST_FRAMES,
    )
    for _, similarity, sequence, number in hits:
        for block in (-1, 0, 0, 1):
            votes[sequence, number // BLOCK_FRAMES + block] += max(similarity, 1e-3) ** 2
    blocks = sorted((block for block in votes if block[1] >= 0), key=lambda block: -votes[block])[:MOST_BLOCKS]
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
    sequence, number, along_m, lat, lon, two_way = (np.array([row[column] for row in rows]) for column in range(6))
    references = References(sequence, number, along_m, geo.to_xyz(lat, lon), two_way)
    return references, np.array([database.vector_from_binary(row[-1]) for row in rows])


def details(references: References) -> list[np.ndarray]:
    return [patches_from_bytes(content, height) for content, height in frame_columns(references, "detail, patch_rows")]


def frame_columns(references: References, columns: str) -> list[tuple]:
    """Constant SQL `columns` of each reference's frame, in the references' order."""
    return database.rows(
        f"""SELECT {columns} FROM unnest(%s::bigint[], %s::int[]) WITH ORDINALITY AS wanted(sequence_id, number, place)
        LEFT JOIN routes_frame USING (sequence_id, number) ORDER BY place""",
        [references.sequence.tolist(), references.number.tolist()],
    )
