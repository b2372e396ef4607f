"""Swapping in an operator's ONNX descriptor."""

import numpy as np
import onnx
import pytest

from geoplace.jobs import runner
from routes.indexing import reindex_if_due
from routes.locating import locate
from routes.models import Vocabulary

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def thumbnail_model(tmp_path):
    """A descriptor with no weights: the picture at 16 × 16."""
    ports = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 3, side, side])
        for name, side in (("in", 64), ("out", 16))
    ]
    pool = onnx.helper.make_node("AveragePool", ["in"], ["out"], kernel_shape=[4, 4], strides=[4, 4])
    graph = onnx.helper.make_graph([pool], "thumbnail", ports[:1], ports[1:])
    onnx.save(
        onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 18)], ir_version=9),
        tmp_path / "a.onnx",
    )
    return tmp_path / "a.onnx"


def test_the_old_index_answers_until_the_new_one_is_built(settings, thumbnail_model, low_street_query):
    path, truth = low_street_query
    settings.DESCRIPTOR = str(thumbnail_model)
    with runner.in_this_process() as jobs:
        reindex_if_due()
        assert locate(path)["status"] == "found"
    assert [job.status for job in jobs] == ["done"]
    assert Vocabulary.objects.get().descriptor
    thumbnail_model.unlink()
    assert np.median(truth.errors_m(locate(path)["track"])) < 15

    settings.DESCRIPTOR = "default"
    with runner.in_this_process():
        reindex_if_due()
    assert not Vocabulary.objects.get().descriptor


def test_a_broken_descriptor_fails_its_job_and_keeps_the_index(settings, tmp_path, low_street_query):
    (tmp_path / "a.onnx").write_text("no graph")
    settings.DESCRIPTOR = str(tmp_path / "a.onnx")
    with runner.in_this_process() as jobs:
        reindex_if_due()
    assert "is not an ONNX graph" in jobs[0].error
    assert locate(low_street_query[0])["status"] == "found"
