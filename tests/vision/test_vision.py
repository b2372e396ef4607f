import cv2
import numpy as np
import onnx
import pytest

from geoplace.foundation.arrays import unit
from geoplace.town.footage import SPHERE, still
from geoplace.town.render import Lens, Scene
from geoplace.vision import backbone, dinov2, panorama, runtime, sift
from geoplace.vision.patches import match_patches
from geoplace.vision.pooling import Pooling


@pytest.fixture(scope="module")
def pictures(studio):
    town = studio.town
    return [
        still(Scene(town, weather), town.landmarks[n], angle)
        for n, weather, angle in [(0, "sunny", 0), (0, "dusk", 15), (1, "sunny", 0)]
    ]


def test_the_graph_agrees_with_transformers(pictures):
    reason = "The comparison needs the `reference` extra (PyTorch and transformers)."
    torch, transformers = (pytest.importorskip(name, reason=reason) for name in ("torch", "transformers"))
    image = cv2.resize(pictures[0], (20 * dinov2.PATCH_PX, 12 * dinov2.PATCH_PX), interpolation=cv2.INTER_AREA)
    pixels = (image[..., ::-1] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = transformers.AutoModel.from_pretrained(dinov2.REPOSITORY, revision=dinov2.REVISION)
    with torch.no_grad():
        expected = model(torch.tensor(pixels.transpose(2, 0, 1)[None]).float()).last_hidden_state[0].numpy()
    tokens, _, grid = backbone.tokens(image, 240, threads=1)
    assert grid == (12, 20)
    assert (unit(tokens) * unit(expected)).sum(axis=1).mean() > 0.98


def test_the_graph_for_a_gpu_agrees_with_the_8_bit_one(pictures, monkeypatch):
    quantised = backbone.describe(pictures[0], 250)
    full = runtime.open_session(dinov2.model_files(quantised=False)[0], 1, use_gpu=True)
    monkeypatch.setattr(backbone, "_session", lambda threads: full)
    assert 0.98 < backbone.describe(pictures[0], 250).whole @ quantised.whole < 0.99999


def test_patches_know_a_building_at_dusk(pictures):
    query, *references = (backbone.describe(picture, 250).detail for picture in pictures)
    same_at_dusk, other_by_day = match_patches(query, references).scores
    assert same_at_dusk > other_by_day


def test_sift_keeps_the_matches_of_a_known_homography(pictures):
    warp = np.array([[0.9, 0.1, 20], [-0.05, 0.95, 10], [1e-4, 0, 1]])
    dark = cv2.warpPerspective(pictures[0], warp, (640, 480)) // 4
    first, second, blank = (sift.detect(each, 1000) for each in (pictures[0], dark, np.zeros_like(dark)))
    own, theirs = sift.inliers(first, second, sift.mutual_matches(first, second)).T
    assert len(own) > 100
    np.testing.assert_allclose(
        cv2.perspectiveTransform(first.points[None, own], warp)[0], second.points[theirs], atol=6
    )
    assert len(sift.inliers(first, blank, sift.mutual_matches(first, blank))) == 0


def test_pooling_fits_two_frames_and_survives_storage():
    frames = list(np.random.default_rng(0).integers(0, 256, (2, 14, 18, 96), np.uint8))
    vectors = Pooling.unpack(Pooling.fit(frames).pack()).encode(frames)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert vectors[0] @ vectors[1] < 0


def test_a_view_of_a_panorama_is_what_a_camera_would_see(studio):
    scene, xy = Scene(studio.town), studio.town.junction(1, 1) + np.array([30, 0])
    sphere = scene.render(SPHERE, xy, 90)
    direct = scene.render(Lens(*panorama.VIEW_SIZE_PX, panorama.FIELD_OF_VIEW_DEG, 0.5), xy, 180)
    assert (
        cv2.absdiff(panorama.look(sphere, 90), direct).mean()
        < 8
        < cv2.absdiff(panorama.look(sphere, -90), direct).mean()
    )


def test_8_bit_products_are_exact_on_this_processor(tmp_path):
    side = runtime.PROBE_SIDE
    model = onnx.parser.parse_model(runtime.PROBE)
    del model.graph.input[1]
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full((side, side), 127, np.int8), "right"))
    onnx.save(model, tmp_path / "weights.onnx")
    session = runtime.open_session(tmp_path / "weights.onnx", 1, use_gpu=False)
    assert (session.run(None, {"left": np.full((side, side), 255, np.uint8)})[0] == 255 * 127 * side).all()
