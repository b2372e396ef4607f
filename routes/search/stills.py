"""Where on a route one photo was taken. With no sequence to lean on, both patches and SIFT must agree."""

from scipy.special import expit

from geoplace.core import database
from geoplace.media.photos import Photo
from geoplace.vision import sift
from geoplace.vision.backbone import describe
from geoplace.vision.images import from_bytes
from places.recognition.ranking import KEYPOINTS, filled_cells
from routes.answer import Spot
from routes.localization.facings import FRAME_PX, PATCHES
from routes.localization.scoring import BACKGROUND, PATCH_SCORE, RIVAL
from routes.search import by_appearance, retrieval
from routes.search.placing import spots_at

LEAST_SCORE = 0.6
LEAST_CELLS = 10
EVEN_LEAD, LEAD_SCALE = 1.3, 0.08  # over the best frame of any other street
LEAST_CONFIDENCE = 0.75


def locate_still(photo: Photo) -> Spot | None:
    image = photo.image(FRAME_PX)
    sample = by_appearance.DescribedImage(0.0, describe(image, PATCHES, alone=True), image)
    with database.snapshot():
        for moment in by_appearance.moments_of([sample]):
            best = int(moment.evidence[:, PATCH_SCORE].argmax())
            score, background, rival = moment.evidence[best, [PATCH_SCORE, BACKGROUND, RIVAL]]
            confidence = float(expit((score / max(rival, background) - EVEN_LEAD) / LEAD_SCALE))
            if score < LEAST_SCORE or confidence < LEAST_CONFIDENCE:
                return None
            spot = moment.candidates[[best]]
            [(jpeg,)] = retrieval.frame_columns(spot, "image")
            features = sift.detect(image, KEYPOINTS)
            matched = sift.inliers(features, sift.detect(from_bytes(jpeg), KEYPOINTS)).pairs[:, 0]
            if filled_cells(features.points[matched], max(image.shape)) < LEAST_CELLS:
                return None
            return spots_at(spot.xyz, spot, min(confidence, 0.999))[0]
    return None
