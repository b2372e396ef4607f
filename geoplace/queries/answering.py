"""The job that answers a query."""

import numpy as np

from geoplace import storage
from geoplace.progress import Progress
from geoplace.queries.models import Query
from geoplace.vision.backbone import describe
from places.recognizing import recognize
from routes.locating import locate


def answer_query(query_id: int, progress: Progress) -> None:
    row = Query.objects.filter(pk=query_id)
    if (query := row.first()) is None:
        return
    progress(f"Reading the {query.kind}", 0)
    with storage.on_disk([(query.upload, query.name)]) as [path]:
        result = locate(path, progress) if query.kind == Query.Kind.VIDEO else recognize(path)
    row.update(result=result)


def warm_up() -> None:
    """Load the model before the first visitor has to wait for it."""
    for alone in (False, True):
        describe(np.zeros((56, 56, 3), np.uint8), 16, alone=alone)
