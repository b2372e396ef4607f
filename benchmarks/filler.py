"""Synthetic rows that make a catalogue large. They cost time as real ones do, but they are no real distractors."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from django.db import connection
from scipy.signal import lfilter

from geoplace.core import database
from geoplace.foundation.arrays import unit
from geoplace.vision.dinov2 import BACKBONE

FRAMES_PER_ROUTE = 100
LIKE_THE_LAST = 0.5  # about the correlation of successive real frames


def execute(sql: str, parameters: list | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)


@contextmanager
def bulk_load(*indexes: str) -> Iterator[None]:
    """Building an HNSW index afterwards is several times quicker than growing it."""
    definitions = database.rows("SELECT indexdef FROM pg_indexes WHERE indexname = ANY(%s)", [list(indexes)])
    execute(f"DROP INDEX {', '.join(indexes)}")
    yield
    execute("SET maintenance_work_mem = '3GB'; SET max_parallel_workers = 2; SET max_parallel_maintenance_workers = 1")
    for (definition,) in definitions:
        execute(definition)
    execute("ANALYZE")


def add_lines(count: int) -> list[int]:
    """Wavy routes of 200 vertices, scattered over a city of about 20 km."""
    sql = """INSERT INTO routes_route (name, description, generated, searchable, notes, created, length_m, directions,
            fingerprint, projection, forward_deg, rear_facing, line)
        SELECT 'Filler route ' || n, '', true, true, '', now(), 2000, 'forward', '', '', 0, false, ST_Multi((
            SELECT ST_MakeLine(ST_Point(x + k * 1e-4 * cos(n) + sin(k / 9.0) * 6e-4, y + k * 1e-4 * sin(n), 4326))
            FROM generate_series(1, 200) AS k))
        FROM (SELECT n, 8 + random() * 0.3 AS x, 50 + random() * 0.2 AS y FROM generate_series(1, %s) AS n) AS starts
        RETURNING id"""
    return [pk for (pk,) in database.rows(sql, [count])]


def add_boundaries(count: int) -> list[int]:
    """Round places of 32 vertices, in the same city."""
    sql = """INSERT INTO places_place (name, description, generated, searchable, notes, created, times_recognised,
            fingerprint, centre, boundary)
        SELECT 'Filler place ' || n, '', true, true, '', now(), 0, '', at, ST_Multi(ST_Buffer(at, 2e-4))
        FROM (SELECT n, ST_Point(8 + random() * 0.3, 50 + random() * 0.2, 4326) AS at
            FROM generate_series(1, %s) AS n) AS c
        RETURNING id"""
    return [pk for (pk,) in database.rows(sql, [count])]


def add_frames(count: int) -> None:
    """Random walks on the sphere of search vectors. Their patches are one real frame's bytes, reversed."""
    random = np.random.default_rng(0)
    [(vocabulary,)] = database.rows("SELECT id FROM routes_vocabulary WHERE live")
    [(rows, detail)] = database.rows("SELECT patch_rows, detail FROM routes_frame LIMIT 1")
    execute("CREATE TEMP TABLE IF NOT EXISTS filler AS SELECT %s::bytea AS detail", [bytes(detail)[::-1]])
    with bulk_load("frame_vectors"):
        for route in add_lines(count // FRAMES_PER_ROUTE):
            sql = "INSERT INTO routes_sequence (route_id, view, two_way, backbone)"
            sql += " VALUES (%s, 'forward', false, %s) RETURNING id"
            [(sequence,)] = database.rows(sql, [route, BACKBONE])
            execute(
                """INSERT INTO routes_frame
                    (sequence_id, number, along_m, position, heading_deg, image, patch_rows, meaning, detail)
                SELECT %s, n, 10 * n, ST_PointN(ST_GeometryN(line, 1), n + 1), 0, '', %s, '', detail
                FROM generate_series(0, %s) AS n, routes_route, filler WHERE routes_route.id = %s""",
                [sequence, rows, FRAMES_PER_ROUTE - 1, route],
            )
            walk = unit(lfilter([1], [1, -LIKE_THE_LAST], random.standard_normal((FRAMES_PER_ROUTE, 512)), axis=0))
            execute(
                """INSERT INTO routes_framevector (vocabulary_id, sequence_id, number, vector)
                SELECT %s, %s, n - 1, vector FROM unnest(%s::halfvec[]) WITH ORDINALITY AS walk(vector, n)""",
                [vocabulary, sequence, [database.vector_text(vector) for vector in walk]],
            )


def add_places(count: int) -> None:
    """Each copies one real recording, view, trails and classifier, with noise added to the vectors."""
    random = np.random.default_rng(0)
    real = database.rows(
        """SELECT v.id, v.recording_id, v.place_id, halfvec_send(v.vector), halfvec_send(t.vector)
        FROM places_view AS v JOIN places_tracks AS t USING (recording_id) ORDER BY v.id"""
    )
    with bulk_load("place_view_vectors", "track_signatures"):
        for number, place in enumerate(add_boundaries(count)):
            view, recording, original, *vectors = real[number % len(real)]
            whole, signature = (
                unit(v + 1.2 * unit(random.standard_normal(len(v)))) for v in map(database.vector_from_binary, vectors)
            )
            execute(
                """WITH recording AS (INSERT INTO places_recording (file, name, sha256, indexed, place_id)
                    VALUES ('', 'filler', '', true, %(place)s) RETURNING id
                ), view AS (INSERT INTO places_view
                        (image, backbone, width, height, vector, patch_rows, detail, features, place_id, recording_id)
                    SELECT '', backbone, width, height, %(whole)s::halfvec, patch_rows, detail, features,
                        %(place)s, recording.id
                    FROM places_view, recording WHERE places_view.id = %(view)s
                ), tracks AS (INSERT INTO places_tracks (recording_id, place_id, gaussians, snapshots, vector)
                    SELECT recording.id, %(place)s, gaussians, '', %(signature)s::halfvec
                    FROM places_tracks, recording WHERE recording_id = %(recording)s
                ) INSERT INTO places_classifier (place_id, arrays, negatives, challengers, trained)
                SELECT %(place)s, arrays, 60, '{}', now() FROM places_classifier WHERE place_id = %(original)s""",
                {
                    "place": place,
                    "view": view,
                    "recording": recording,
                    "original": original,
                    "whole": database.vector_text(whole),
                    "signature": database.vector_text(signature),
                },
            )
