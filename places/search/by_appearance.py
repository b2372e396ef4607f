"""The places that a photo may show, by what it looks like."""

import math
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shapely

from geoplace.core import database
from geoplace.foundation.choice import ODDS
from geoplace.vision import sift
from geoplace.vision.backbone import Description, describe, patches_from_bytes
from geoplace.vision.dinov2 import BACKBONE
from geoplace.vision.images import shrink
from geoplace.vision.patches import match_patches, score
from places.models import View
from places.recognition.distinction import beyond_other_places, regions, whitened_similarities
from places.recognition.ranking import CHANCE_CELLS, PHOTO_KEYPOINTS, PHOTO_PATCHES, PHOTO_SIFT_PX, Candidate
from places.search.keypoints import match_keypoints

COMPARABLE = f"backbone = '{BACKBONE}'"
RETRIEVED_VIEWS = 400
PATCH_MATCHED_VIEWS = 16
PATCH_MATCHED_PER_PLACE = 3
SIFT_MATCHED_PLACES = 4
PATCH_PAIRS_SHOWN = 30


def candidates_for(image: np.ndarray, top: int, nearby: Collection[int]) -> list[Candidate]:
    """Retrieve views by the class token, match the best by patches, and the best places by SIFT."""
    description, small = describe(image, PHOTO_PATCHES, alone=True), shrink(image, PHOTO_SIFT_PX)
    with ThreadPoolExecutor(1) as pool:
        detecting = pool.submit(sift.detect, small, PHOTO_KEYPOINTS)
        places, shortlist = _retrieve(description, top, nearby)
        _match_patches(places, shortlist, description)
    leaders = sorted((places[pk] for pk in set(shortlist.values())), key=lambda each: -ODDS["place"](each.evidence))
    match_keypoints(leaders[:SIFT_MATCHED_PLACES], detecting.result(), small)
    for candidate in places.values():
        candidate.evidence["keypoints"] = math.log(max(candidate.cells / CHANCE_CELLS, 1))
        candidate.log_odds = candidate.score = float(ODDS["place"](candidate.evidence))
    return list(places.values())


def _retrieve(
    description: Description, top: int, nearby: Collection[int]
) -> tuple[dict[int, Candidate], dict[int, int]]:
    """The candidate for each place, and the place of each view that is worth matching."""
    columns, count = "id, place_id, halfvec_send(vector)", max(RETRIEVED_VIEWS, 20 * top)
    rows = [row[2:] for row in database.nearest("places_view", columns, COMPARABLE, description.whole[None], count)]
    if nearby:
        sql = f"SELECT {columns} FROM places_view WHERE {COMPARABLE} AND place_id = ANY(%s) AND NOT id = ANY(%s)"
        rows += database.rows(sql, [list(nearby), [row[0] for row in rows]])
    if not rows:
        return {}, {}
    vectors = np.array([database.vector_from_binary(row[2]) for row in rows])
    likeness = vectors @ description.whole
    of_view, of_place = whitened_similarities(description.whole, vectors, np.array([row[1] for row in rows]))
    places: dict[int, Candidate] = {}
    shortlist: dict[int, int] = {}
    seen: Counter[int] = Counter()
    for row in np.argsort(-likeness - of_view):
        view, place, _ = rows[row]
        unmatched = dict.fromkeys(("likeness", "own_patches", "texture", "keypoints"), 0.0)
        evidence = places.setdefault(place, Candidate(place, view, evidence=unmatched)).evidence
        evidence.update(likeness=max(evidence["likeness"], float(likeness[row])), distinction=float(of_place[row]))
        seen[place] += 1
        if (len(shortlist) < PATCH_MATCHED_VIEWS or place in nearby) and seen[place] <= PATCH_MATCHED_PER_PLACE:
            shortlist[view] = place
    return places, shortlist


def _match_patches(places: dict[int, Candidate], shortlist: dict[int, int], description: Description) -> None:
    if not shortlist:
        return
    views = View.objects.only("detail", "patch_rows").in_bulk(shortlist)
    details = [patches_from_bytes(views[pk].detail, views[pk].patch_rows) for pk in shortlist]
    matches, owners = match_patches(description.detail, details), np.array(list(shortlist.values()))
    # Seen from another side, a façade's parts match in no order, and so as well mirrored as not.
    texture, scores = score(matches.mirrored), matches.scores
    beyond = beyond_other_places(matches.likeness, owners)
    own, boxes = score(beyond), shapely.box(*regions(beyond).T)
    for place in set(shortlist.values()):
        candidate, best = places[place], int(np.where(owners == place, scores, -1).argmax())
        candidate.evidence.update(own_patches=own[owners == place].max(), texture=texture[owners == place].max())
        candidate.view_id, candidate.region = list(shortlist)[best], boxes[best]
        candidate.patch_pairs = matches.best_pairs(best, details[best].shape[:2], PATCH_PAIRS_SHOWN)
