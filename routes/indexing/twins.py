"""Find footage that is registered twice, in two parts of the map. A video of it can then be located in neither."""

from collections import Counter

import numpy as np

from geoplace.core import database
from geoplace.vision.backbone import patches_from_bytes
from geoplace.vision.patches import match_patches
from routes.localization.references import ELSEWHERE_M
from routes.localization.shots import SAME_VIEW_SCORE

SAMPLED_FRAMES = 8
COMPARED_FRAMES = 5
FRAMES = "routes_frame JOIN routes_sequence ON routes_sequence.id = sequence_id"


def twins_of(draft_id: int, vocabulary_id: int) -> list[int]:
    """The other routes that show the same pictures as this draft, but elsewhere."""
    own = database.rows(
        f"""SELECT halfvec_send(vector), route_id, position, detail, patch_rows
        FROM {FRAMES} JOIN routes_framevector USING (sequence_id, number)
        WHERE draft_id = %s AND vocabulary_id = %s ORDER BY md5(number::text) LIMIT %s""",
        [draft_id, vocabulary_id, SAMPLED_FRAMES],
    )
    copies: Counter[int] = Counter()
    for vector, route_id, position, *patches in own:
        others = f"""vocabulary_id = {vocabulary_id:d}
            AND (SELECT route_id FROM routes_sequence WHERE routes_sequence.id = sequence_id) <> {route_id:d}"""
        wanted = database.vector_from_binary(vector)[None]
        hits = database.nearest("routes_framevector", "sequence_id, number", others, wanted, COMPARED_FRAMES)
        rows = database.rows(
            f"""SELECT route_id, detail, patch_rows
            FROM {FRAMES} JOIN unnest(%s::bigint[], %s::int[]) AS hit(sequence_id, number) USING (sequence_id, number)
            WHERE NOT ST_DWithin(position::geography, %s::geography, %s)""",
            [[hit[2] for hit in hits], [hit[3] for hit in hits], position, ELSEWHERE_M],
        )
        if rows:
            scores = match_patches(patches_from_bytes(*patches), [patches_from_bytes(*row[1:]) for row in rows]).scores
            copies.update({rows[number][0] for number in np.flatnonzero(scores > SAME_VIEW_SCORE)})
    return [route for route, count in copies.items() if 2 * count >= len(own)]
