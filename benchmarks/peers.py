"""The peers: COLMAP's vocabulary tree, and frame-by-frame DINOv2 VLAD on PyTorch. Needs the `peers` extra."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import faiss
import numpy as np

from geoplace.foundation.arrays import unit
from geoplace.media.gps import read_track
from geoplace.vision import backbone, dinov2

VLAD_WORDS = 32
COLMAP_WORDS = 2048
COLMAP_VERIFIED = 10
COLMAP_LEAST_INLIERS = 15
PAIR_BASE = 2**31 - 1


def route_references(suite: Path) -> tuple[list[Path], list[tuple[float, float]]]:
    """Each reference photo, and its latitude and longitude."""
    paths, positions = [], []
    for table in sorted(suite.glob("reference/*/track.csv")):
        track = read_track(table)
        paths += [table.parent / name for name in track.files]
        positions += zip(track.lat, track.lon, strict=True)
    return paths, positions


class TorchVlad:
    """AnyLoc's recipe, on the same model as GeoPlace. It cannot say "unknown"."""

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
        kmeans.train(np.vstack(described[:: len(described) // 200 + 1]))
        self.words = kmeans.centroids
        self.references = np.stack([self.pool(tokens) for tokens in described])

    def pool(self, tokens: np.ndarray) -> np.ndarray:
        members = np.eye(VLAD_WORDS, dtype=np.float32)[(tokens @ self.words.T).argmax(axis=1)]
        return unit(unit(members.T @ tokens - members.sum(axis=0)[:, None] * self.words).ravel())

    def nearest(self, image: np.ndarray) -> int:
        return int((self.references @ self.pool(self.tokens(image))).argmax())


class Colmap:
    """SIFT, a vocabulary tree trained on the references, and the top ten verified."""

    def __init__(self, references: Sequence[Path], work: Path) -> None:
        import pycolmap

        pycolmap.logging.minloglevel = 2
        shutil.rmtree(work, ignore_errors=True)
        (work / "images").mkdir(parents=True)
        self.work, self.references = work, self.copied(references, work, "reference")
        pycolmap.extract_features(work / "references.db", work / "images", self.references)
        with pycolmap.Database.open(work / "references.db") as database:
            ids = [image.image_id for image in database.read_all_images()]
            features = {pk: (database.read_keypoints(pk), database.read_descriptors(pk)) for pk in ids}
        everything = np.vstack([descriptors.data for _, descriptors in features.values()])
        sample = everything[np.random.default_rng(0).permutation(len(everything))[: 30 * COLMAP_WORDS]]
        tree = pycolmap.VisualIndex.create(128, 64)
        options = pycolmap.VisualIndex.BuildOptions(num_visual_words=COLMAP_WORDS, num_iterations=10, num_rounds=1)
        tree.build(options, pycolmap.FeatureDescriptors(features[ids[0]][1].type, sample).to_float())
        for pk, (keypoints, descriptors) in features.items():
            x, y, a11, _, a21, _ = keypoints.T
            frames = pycolmap.keypoints_from_matrix(np.column_stack([x, y, np.hypot(a11, a21), np.arctan2(a21, a11)]))
            tree.add(pycolmap.VisualIndex.IndexOptions(), pk, frames, descriptors.to_float())
        tree.prepare()
        tree.write(work / "tree.bin")

    @staticmethod
    def copied(paths: Sequence[Path], work: Path, kind: str) -> list[str]:
        names = [f"{kind}-{number:05}.jpg" for number in range(len(paths))]
        for name, path in zip(names, paths, strict=True):
            shutil.copyfile(path, work / "images" / name)
        return names

    def ask(self, queries: Sequence[Path]) -> list[int | None]:
        """Each query's best verified reference. A batch spares COLMAP its start-up for each, and uses every core."""
        import pycolmap

        asked, store = self.copied(queries, self.work, "query"), self.work / "queries.db"
        shutil.copyfile(self.work / "references.db", store)
        (self.work / "asked.txt").write_text("\n".join(asked))
        pairing = pycolmap.VocabTreePairingOptions(
            num_images=COLMAP_VERIFIED + 1,  # the one more is the query itself
            vocab_tree_path=self.work / "tree.bin",
            match_list_path=self.work / "asked.txt",
        )
        pycolmap.extract_features(store, self.work / "images", asked)
        pycolmap.match_vocabtree(store, pairing_options=pairing)
        with closing(sqlite3.connect(store)) as database:
            names = dict(database.execute("SELECT image_id, name FROM images"))
            verified = database.execute(
                "SELECT pair_id FROM two_view_geometries WHERE rows >= ? ORDER BY rows", [COLMAP_LEAST_INLIERS]
            )
            pairs = [(names[pair // PAIR_BASE], names[pair % PAIR_BASE]) for (pair,) in verified]
        numbers = {name: number for number, name in enumerate(self.references)}
        best = {query: numbers[reference] for reference, query in pairs if reference in numbers}
        return [best.get(name) for name in asked]
