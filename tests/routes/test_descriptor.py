"""Swapping in an operator's ONNX descriptor."""

import cv2
import numpy as np
import onnx
import pytest

from geoplace.core.jobs import runner
from geoplace.foundation.arrays import unit
from geoplace.media.video import open_video
from geoplace.vision.backbone import PIXEL_DEVIATION, PIXEL_MEAN
from geoplace.vision.descriptor import Projection
from geoplace.vision.images import from_bytes, to_png
from routes.indexing.publishing import reindex_if_due
from routes.models import Frame, FrameVector, Vocabulary
from routes.search import retrieval
from tests.asking import locate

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


def stored_vector(frame):
    row = FrameVector.objects.get(sequence=frame.sequence, number=frame.number, vocabulary__live=True)
    return np.array(row.vector)


def thumbnail(frame):
    """What the model gives, worked out without it."""
    small = cv2.resize(from_bytes(frame.image), (64, 64), interpolation=cv2.INTER_AREA)[..., ::-1]
    pooled = ((small - PIXEL_MEAN) / PIXEL_DEVIATION).reshape(16, 4, 16, 4, 3).mean(axis=(1, 3))
    return unit(pooled.transpose(2, 0, 1).ravel())


def test_frames_and_queries_go_through_the_operators_graph(settings, thumbnail_model, low_street_query, monkeypatch):
    (path, truth), frame = low_street_query, Frame.objects.earliest("pk")
    pooled, searched = stored_vector(frame), []
    settings.DESCRIPTOR = str(thumbnail_model)
    with runner.in_this_process() as jobs:
        reindex_if_due()
        assert locate(path)["status"] == "found", "the old index answers meanwhile"
    assert [job.status for job in jobs] == ["done"]
    projection = Projection.unpack(Vocabulary.objects.get().arrays)
    np.testing.assert_allclose(stored_vector(frame), projection.encode([thumbnail(frame)])[0], atol=2e-3)

    thumbnail_model.unlink()
    retrieve = retrieval.candidates
    monkeypatch.setattr(retrieval, "candidates", lambda *given: searched.append(given[1]) or retrieve(*given))
    assert np.median(truth.errors_m(locate(path)["track"])) < 15
    first = next(open_video(path).sample(1, 480)).image
    assert searched[0][0] @ projection.encode([thumbnail(Frame(image=to_png(first)))])[0] > 0.999

    settings.DESCRIPTOR = "default"
    with runner.in_this_process():
        reindex_if_due()
    np.testing.assert_allclose(stored_vector(frame), pooled, atol=2e-2)


def test_a_broken_descriptor_fails_its_job_and_keeps_the_index(settings, tmp_path, low_street_query):
    (tmp_path / "a.onnx").write_text("no graph")
    settings.DESCRIPTOR = str(tmp_path / "a.onnx")
    with runner.in_this_process() as jobs:
        reindex_if_due()
    assert "is not an ONNX graph" in jobs[0].error
    assert locate(low_street_query[0])["status"] == "found"
