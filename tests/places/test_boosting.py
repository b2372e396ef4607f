import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geoplace.foundation.arrays import unit
from geoplace.town.footage import pan_frames
from geoplace.town.render import Scene
from geoplace.vision import sift
from places.recognition.boosted import boosting
from places.recognition.boosted.trails import Gaussians, changing_frames, follow_keypoints, update_gaussian

seeds = st.integers(0, 2**32 - 1)


def gaussians(random, count):
    return Gaussians(unit(random.random((count, 128), np.float32) ** 4), random.random((count, 128), np.float32) * 2e-3)


@given(seeds, st.integers(2, 30))
def test_incremental_updates_give_the_mean_and_variance(seed, length):
    descriptors = np.random.default_rng(seed).random((length, 8))
    mean, variance = descriptors[0], np.zeros(8)
    for count, descriptor in enumerate(descriptors[1:], 1):
        mean, variance = update_gaussian(mean, variance, count, descriptor)
    np.testing.assert_allclose([mean, variance], [descriptors.mean(axis=0), descriptors.var(axis=0)])


@given(seeds)
def test_the_blocked_product_is_equations_6_and_7(seed):
    random = np.random.default_rng(seed)
    candidates, sample = gaussians(random, 4), gaussians(random, 9)
    own, theirs = candidates.variance[:, None], sample.variance
    mahalanobis = ((candidates.mean[:, None] - sample.mean) ** 2 / own).sum(axis=-1)
    divergence = (np.log(own / theirs) + theirs / own).sum(axis=-1) + mahalanobis - 128
    expected = mahalanobis[np.arange(4), divergence.argmin(axis=1)]
    np.testing.assert_allclose(boosting.minimum_divergences(candidates, [sample])[:, 0], expected, rtol=1e-4)


def test_boosting_goes_on_after_the_samples_are_separated():
    random = np.random.default_rng(0)
    own, others = gaussians(random, 300), [gaussians(random, 300) for _ in range(3)]
    classifier, rival = boosting.train([own], [], others), boosting.train(others[:1], [], [own])
    assert len(np.unique(classifier.mean, axis=0)) == 100
    half_hidden = boosting.classify([classifier, rival], own.mean[::2])
    assert 0.3 < half_hidden[0] < 0.7
    assert half_hidden[1] == 0


def test_trails_condense_a_pan_and_drop_a_passer_by(studio):
    coat = cv2.GaussianBlur(
        np.random.default_rng(0).integers(0, 255, (20, 12, 3), np.uint8).repeat(8, 0).repeat(8, 1), (0, 0), 1
    )
    frames = list(pan_frames(Scene(studio.town), studio.town.landmarks[0], frames=12))
    for number, frame in enumerate(frames):
        frame[300:460, 20 + 40 * number : 116 + 40 * number] = coat
    features = [sift.detect(frame, 1500) for frame in frames]
    trails = follow_keypoints(features)
    assert 200 < len(trails) < sum(map(len, features)) / 4

    def share_kept(descriptors):
        return ((descriptors @ trails.mean.astype(np.float32).T).max(axis=1) > 0.97).mean()

    assert share_kept(sift.detect(coat, 1500).root) < 0.05
    assert share_kept(features[6].root) > 0.5


def test_frames_that_add_nothing_are_skipped(studio):
    frames = list(pan_frames(Scene(studio.town), studio.town.landmarks[0], frames=3))
    assert len(list(changing_frames(frame for frame in frames for _ in range(5)))) == 3
