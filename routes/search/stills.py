"""Where on a route one photo was taken: a video of one frame, with a model of its own."""

from dataclasses import fields

from geoplace.core import database
from geoplace.foundation.vicinity import Vicinity
from geoplace.media import EQUIRECTANGULAR
from geoplace.media.photos import Photo
from geoplace.media.video import TimedImage
from geoplace.vision.framing import Orientation
from routes.answer import Sample, Spot
from routes.localization.facings import facings_of, source_px
from routes.localization.hypotheses import hypotheses
from routes.localization.verdict import decide
from routes.search.placing import samples_of
from routes.search.reading import Reader


def locate_still(photo: Photo, near: Vicinity | None = None) -> tuple[Spot | None, list[Spot]]:
    """The answer, or else the leads."""
    spherical = photo.projection == EQUIRECTANGULAR
    facings = facings_of(spherical)
    with database.snapshot():
        reading = Reader(facings, Orientation(), near).read([TimedImage(0.0, photo.image(source_px(spherical)))])
        verdict = decide(hypotheses(reading), reading.views, "still", near, len(facings))
        placed, leads = ([_timeless(each) for each in samples_of(part)] for part in (verdict.placed, verdict.leads))
    return next(iter(placed), None), leads


def _timeless(sample: Sample) -> Spot:
    return Spot(**{field.name: getattr(sample, field.name) for field in fields(Spot)})
