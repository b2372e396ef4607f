"""The peers: COLMAP's vocabulary tree, and frame-by-frame DINOv2 VLAD on PyTorch. Needs the `peers` extra."""

import shutil
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import faiss
import numpy as np

from geoplace.arrays import unit
from geoplace.vision import backbone, dinov2

VLAD_WORDS = 32
COLMAP_WORDS = 2048
COLMAP_VERIFIED = 10
COLMAP_LEAST_INLIERS = 15
PAIR_BASE = 2**31 - 1


class TorchVlad:
    """AnyLoc's recipe, on the same model and image size as GeoPlace. It cannot say "unknown"."""

    def __init__(self, patches: int) -> None:
        import transformers

        self.patches = patches
        self.model = transformers.AutoModel.from_pretrained(dinov2.REPOSITORY, revision=dinov2.REVISION).eval()

    def tokens(self, image: np.ndarray) -> np.ndarray:
        import torch

        rows, columns = backbone.patch_grid(image, self.patches)
        resized = cv2.resize(image, (columns * dinov2.PATCH_PX, rows * dinov2.PATCH_PX), interpolation=cv2.INTER_AREA)
        pixels = (resized[..., ::-1] - backbone.PIXEL_MEAN) / backbone.PIXEL_DEVIATION
        with torch.inference_mode():
            return unit(
                self.model(torch.from_numpy(pixels.transpose(2, 0, 1)[None].copy())).last_hidden_state[0, 1:].numpy()
            )

    def index(self, images: Sequence[np.ndarray]) -> None:
        described = [self.tokens(image) for image in images]
        kmeans = faiss.Kmeans(dinov2.WIDTH, VLAD_WORDS, seed=0, spherical=True)
        kmeans.train(np.vstack(described))
        self.words = kmeans.centroids
        self.references = np.stack([self.pool(tokens) for tokens in described])

    def pool(self, tokens: np.ndarray) -> np.ndarray:
        members = np.eye(VLAD_WORDS, dtype=np.float32)[(tokens @ self.words.T).argmax(axis=1)]
        return unit(unit(members.T @ tokens - members.sum(axis=0)[:, None] * self.words).ravel())

    def nearest(self, image: np.ndarray) -> int:
        return int((self.references @ self.pool(self.tokens(image))).argmax())


def colmap(references: Sequence[Path], queries: Sequence[Path], work: Path) -> tuple[list[int | None], float]:
    """Each query's best verified reference, and the seconds for each to be extracted, retrieved and verified."""
    import pycolmap

    pycolmap.logging.minloglevel = 2
    shutil.rmtree(work, ignore_errors=True)
    (work / "images").mkdir(parents=True)
    names = [f"{number:05}.jpg" for number in range(len(references) + len(queries))]
    for name, path in zip(names, [*references, *queries], strict=True):
        shutil.copyfile(path, work / "images" / name)
    store, known, asked = work / "colmap.db", names[: len(references)], names[len(references) :]
    pycolmap.extract_features(store, work / "images", known)
    with pycolmap.Database.open(store) as database:
        ids = {image.name: image.image_id for image in database.read_all_images()}
        features = {pk: (database.read_keypoints(pk), database.read_descriptors(pk).to_float()) for pk in ids.values()}
    everything = np.vstack([descriptors.data for _, descriptors in features.values()])
    sample = everything[np.random.default_rng(0).permutation(len(everything))[: 30 * COLMAP_WORDS]]
    tree = pycolmap.VisualIndex.create(128, 64)
    options = pycolmap.VisualIndex.BuildOptions(num_visual_words=COLMAP_WORDS, num_iterations=10, num_rounds=1)
    tree.build(options, pycolmap.FeatureDescriptorsFloat(next(iter(features.values()))[1].type, sample))
    for pk, (keypoints, descriptors) in features.items():
        x, y, a11, _, a21, _ = keypoints.T
        tree.add(
            pycolmap.VisualIndex.IndexOptions(),
            pk,
            pycolmap.keypoints_from_matrix(np.column_stack([x, y, np.hypot(a11, a21), np.arctan2(a21, a11)])),
            descriptors,
        )
    tree.prepare()
    tree.write(work / "tree.bin")

    # All queries go in one batch, which spares COLMAP its start-up for each and lets it use every core.
    start = time.perf_counter()
    pycolmap.extract_features(store, work / "images", asked)
    (work / "asked.txt").write_text("\n".join(asked))
    pairing = pycolmap.VocabTreePairingOptions(
        num_images=COLMAP_VERIFIED + 1, vocab_tree_path=work / "tree.bin", match_list_path=work / "asked.txt"
    )
    pycolmap.match_vocabtree(store, pairing_options=pairing)  # the one more is the query itself
    each_s = (time.perf_counter() - start) / len(queries)
    with closing(sqlite3.connect(store)) as database:
        by_id = dict(database.execute("SELECT image_id, name FROM images"))
        verified = database.execute(
            "SELECT pair_id, rows FROM two_view_geometries WHERE rows >= ? ORDER BY rows", [COLMAP_LEAST_INLIERS]
        )
        best = {
            by_id[pair % PAIR_BASE]: names.index(by_id[pair // PAIR_BASE])
            for pair, _ in verified
            if by_id[pair // PAIR_BASE] in known
        }
    return [best.get(name) for name in asked], each_s
