"""Large tables are searched through their HNSW index."""

import numpy as np
import pytest

from geoplace.core import database
from geoplace.foundation.arrays import unit
from routes.models import FrameVector, Sequence, Vocabulary
from tests.asking import locate, recognize
from tests.conftest import PLACES

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture(autouse=True)
def _tables_seem_large(catalogue):
    """The planner would rather sort a table this small."""
    database.rows("SELECT set_config('enable_sort', 'off', true)")


def scans(index):
    return database.rows("SELECT pg_stat_get_xact_numscans(%s::regclass)", [index])[0][0]


def test_past_the_limit_the_index_is_used_and_finds_the_same_route(low_street_query, monkeypatch):
    exact, before = locate(low_street_query[0]), scans("frame_vectors")
    sequence = Sequence.objects.get(route__name="High Street")
    vocabulary, noise = Vocabulary.objects.get(), unit(np.random.default_rng(0).standard_normal((600, 512)))
    FrameVector.objects.bulk_create(
        FrameVector(vocabulary=vocabulary, sequence=sequence, number=10_000 + number, vector=vector)
        for number, vector in enumerate(noise)
    )
    locate(low_street_query[0])
    assert scans("frame_vectors") == before
    monkeypatch.setattr(database, "EXACT_SEARCH_ROWS", 500)
    assert locate(low_street_query[0])["segments"] == exact["segments"]
    assert scans("frame_vectors") > before


def test_the_index_of_views_names_the_same_place(studio, monkeypatch):
    exact, before = recognize(studio.photo(1)), scans("place_view_vectors")
    monkeypatch.setattr(database, "EXACT_SEARCH_ROWS", 1)
    approximate = recognize(studio.photo(1))
    assert scans("place_view_vectors") > before
    assert (approximate["place"], approximate["candidates"]) == (PLACES[1], exact["candidates"])
