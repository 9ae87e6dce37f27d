"""How long an append holds the write lock, and what a load from PostgreSQL costs."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import duckdb
import pandas as pd

import cfsql
from bench import measure
from cfsql.store.file import DatabaseFile

_NIGHT = 100
# Order lines: five an order, some customers buy an item again, and every tenth order is a guest's.
# The same text runs on DuckDB and on PostgreSQL.
_LINES = """
select
    case when n / 5 % 10 > 0 then 'c' || n / 5 * 7919 % {customers} end as customer,
    'p' || n * 104729 % 30011 % (1 + n * 31 % 3001) as sku,
    'o' || n / 5 as order_id,
    1 + n % 3 as quantity,
    timestamp '2023-01-01' + n / 5 * interval '20 seconds' as ordered_at
from generate_series({start}::bigint, {end} - 1) as numbers (n)
"""


def _lines(size: int, start: int, end: int) -> str:
    return _LINES.format(customers=size // 40 + 1, start=start, end=end)


@contextmanager
def _timing_the_lock(spans: list[tuple[float, float]]) -> Iterator[None]:
    """Notes the seconds, and the CPU seconds, from asking for each write lock to its end."""
    writing = DatabaseFile.writing

    @contextmanager
    def timed(file: DatabaseFile) -> Iterator[None]:
        started, busy = time.perf_counter(), time.process_time()
        with writing(file):
            yield
        spans.append((time.perf_counter() - started, time.process_time() - busy))

    with patch.object(DatabaseFile, "writing", timed):
        yield


def append_lock(sizes: tuple[int, ...] = (200_000, 2_000_000), nights: int = 7) -> None:
    """Each night has 100 rows: half are new, and half buy again what was bought at any time."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as maker:
        maker.execute("set integer_division = true; set enable_progress_bar = false")
        paths = {size: Path(folder, f"{size}.duckdb") for size in sizes}
        for size, path in paths.items():
            maker.sql(_lines(size, 0, size)).to_parquet(first := f"{path}.parquet")
            with cfsql.connect(path) as db:
                db.load(first)
        locks: dict[int, list[tuple[float, float]]] = {size: [] for size in sizes}
        totals: dict[int, list[float]] = {size: [] for size in sizes}
        for night in range(nights):  # the sizes take turns, so that a noisy minute hits both
            for size, path in paths.items():
                rows = _night(maker, size, night, f"{path}.parquet")
                with cfsql.connect(path) as db, _timing_the_lock(locks[size]):
                    started = time.perf_counter()
                    db.load(rows, append=True)
                    totals[size].append(time.perf_counter() - started)
    held = {size: list(map(statistics.median, zip(*locks[size], strict=True))) for size in sizes}
    measure.show(
        f"Appending {_NIGHT} rows, the median of {nights} nights",
        ["stored events", "lock, s", "lock, CPU s", "lock ÷ the first", "whole append, s"],
        [
            [f"{size:,}", *held[size], held[size][0] / held[sizes[0]][0], statistics.median(spent)]
            for size, spent in totals.items()
        ],
    )


def _night(maker: duckdb.DuckDBPyConnection, size: int, night: int, stored: str) -> pd.DataFrame:
    start, half = size + night * _NIGHT, _NIGHT // 2
    new = maker.sql(_lines(size, start, start + half)).df()
    again = f"from read_parquet(?) using sample reservoir({half} rows) repeatable ({night})"
    later = maker.execute(again, [stored]).df()
    later = later.assign(ordered_at=new.ordered_at.max(), order_id="r" + later.order_id)
    return pd.concat([new, later])


def postgres_load(url: str, size: int = 10_000_000) -> None:
    """`url` names any database. The server makes the rows up, and nothing is written there."""
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "shop.duckdb")
        load = measure.cfsql("load", url, "--query", _lines(size, 0, size), "--db", database)
        cost = measure.run(load)
        with cfsql.connect(database) as db:
            events = db.sql("select count(*) as events from events").events[0]
    measure.show(
        "Loading from PostgreSQL",
        ["rows", "events stored", "seconds", "CPU seconds", "peak MB"],
        [[f"{size:,}", f"{events:,}", cost.seconds, cost.cpu_seconds, cost.megabytes]],
    )
