"""What GeoPlace asks of PostgreSQL beyond the ORM: locks, snapshots and vector search."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any

import numpy as np
from django.db import Error, connection, transaction

# Below this many rows an exact search is as quick as the index, and gives the same answer on every machine.
EXACT_SEARCH_ROWS = 5000
SEARCH_BREADTH = 400  # whitened vectors are nearly equidistant, so a narrow search loses their neighbours
LOCK_POLL_S = 0.02


class Lock(IntEnum):
    SCHEMA = 1
    JOB = 2
    ROUTE_INDEX = 3
    ROUTE = 4
    PLACE = 5
    CATALOGUE = 6
    STORAGE = 7


@contextmanager
def locked(kind: Lock, number: int = 0, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock across processes and hosts. It goes with the connection, so a killed process holds none."""
    # By polling, because Ctrl-C cannot interrupt a statement that waits.
    while not (held := rows("SELECT pg_try_advisory_lock(%s, %s)", [int(kind), number])[0][0]) and wait:
        time.sleep(LOCK_POLL_S)
    try:
        yield held
    finally:
        if held:
            with suppress(Error):
                rows("SELECT pg_advisory_unlock(%s, %s)", [int(kind), number])


@contextmanager
def catalogue_transaction() -> Iterator[None]:
    """Writes to places, routes and no-go areas take turns, so that each sees all of the last. Keep the block short."""
    with transaction.atomic():
        rows("SELECT pg_advisory_xact_lock(%s, 0)", [int(Lock.CATALOGUE)])
        yield


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads within the block see one state of the database, even while an index is being switched."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def rows(sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def nearest(table: str, columns: str, condition: str, vectors: np.ndarray, count: int) -> list[tuple[Any, ...]]:
    """For each vector, `count` rows of (its number, the inner product, columns...). The SQL parts are constants."""
    [(size,)] = rows(f"SELECT count(*) FROM (SELECT FROM {table} LIMIT %s) AS head", [EXACT_SEARCH_ROWS])
    # Adding zero hides the ordering from the index.
    order = "(vector <#> wanted)" + (" + 0" if size < EXACT_SEARCH_ROWS else "")
    with transaction.atomic():
        rows(
            "SELECT set_config('hnsw.ef_search', %s, true), set_config('hnsw.iterative_scan', 'relaxed_order', true)",
            [str(min(max(count, SEARCH_BREADTH), 1000))],
        )
        return rows(
            f"""SELECT place - 1, found.* FROM unnest(%s::halfvec[]) WITH ORDINALITY AS query(wanted, place),
            LATERAL (SELECT -(vector <#> wanted), {columns} FROM {table} WHERE {condition}
                ORDER BY {order} LIMIT %s) AS found""",
            [[vector_text(vector) for vector in vectors], count],
        )


def vector_text(vector: np.ndarray) -> str:
    return ("[" + ",".join(["%.4g"] * len(vector)) + "]") % tuple(vector.tolist())


def vector_from_binary(content: memoryview) -> np.ndarray:
    """Read `halfvec_send(...)`, which is many times quicker than parsing the text form."""
    return np.frombuffer(content, ">f2", offset=4).astype(np.float32)
