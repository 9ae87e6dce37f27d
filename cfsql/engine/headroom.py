"""Room below the memory limit for a long run of batches.

Working tables fill the limit, since DuckDB spills only when it must. Near the limit it hands all
freed memory back to the system, and every batch then pays for getting its own again.
"""

from contextlib import suppress

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.resources import BYTES_AN_ENTRY

_USED = "select sum(memory_usage_bytes) from duckdb_memory()"


def make_room(engine: DuckDBEngine, entries_scanned: int) -> None:
    """Between batches: spills the tables that have lain unread the longest, if memory is tight."""
    limit, execute = engine.resources.memory, engine.connection.execute
    slack = limit // 8
    keep = max(entries_scanned * BYTES_AN_ENTRY, slack) + slack
    if engine.value(_USED) <= keep + slack:
        return
    try:
        # DuckDB's own pool of blocks tells reused memory from freed, which its allocator cannot.
        # The pool cannot shrink, so it is left alone if the user has set a larger one. It keeps
        # its pages too, so it leaves a part of the limit to what is not in blocks.
        with suppress(duckdb.InvalidInputException):
            execute(f"set block_allocator_memory = '{limit // 2:d}B'")
        with suppress(duckdb.OutOfMemoryException):  # not all that is in use can spill
            execute(f"set memory_limit = '{keep:d}B'")
    finally:
        execute(f"set memory_limit = '{limit:d}B'")
