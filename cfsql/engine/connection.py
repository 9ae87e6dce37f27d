"""Starts DuckDB with the settings that our SQL expects, and keeps the connection clean."""

import os
from pathlib import Path
from weakref import WeakSet

import duckdb

from cfsql.engine.resources import Resources, bytes_in

# Estimates are blind to unnest, so joins keep the order of their file: the right side is hashed.
# With type_pushdown, a try_cast moves into the CSV reader and throws instead of giving null.
_OPTIMIZERS_OFF = (
    "join_order",
    "build_side_probe_side",
    "partial_aggregate_pushdown",
    "type_pushdown",
)
_DEFAULTS = """
select current_setting('threads'), current_setting('memory_limit'), list(name)
from duckdb_optimizers()
"""
_TEMPORARY_TABLES = "select table_name from duckdb_tables() where temporary"
_known_optimizers: set[str] = set()
_opened_here: WeakSet[duckdb.DuckDBPyConnection] = WeakSet()


def open_connection(
    resources: Resources, scratch: Path
) -> tuple[duckdb.DuckDBPyConnection, Resources]:
    """Also returns the resources, with defaults no higher than DuckDB's own.

    Those follow the limits of a container or a SLURM job.
    """
    connection = duckdb.connect(
        config={
            "temp_directory": str(scratch / "spill"),
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            # A checkpoint inside a commit can fail after the change is safe, and hide that it is.
            "checkpoint_threshold": "1000TB",
        }
    )
    _opened_here.add(connection)
    [(cores, memory, optimizers)] = connection.execute(_DEFAULTS).fetchall()
    _known_optimizers.update(optimizers)
    resources = resources.within(cores, bytes_in(memory))
    # Told of two threads or fewer, DuckDB doubles a hash table until it overruns the limit.
    # So it is told of three, with the surplus marked external, which it does not start.
    surplus = max(3 - resources.threads, 0)
    connection.execute(
        f"set threads = {resources.threads + surplus:d}; set external_threads = {1 + surplus:d};"
        f"set memory_limit = '{resources.memory:d}B'; set enable_progress_bar = false;"
        f"set disabled_optimizers = '{optimizers_off()}'; set global timezone = 'UTC'"
    )
    return connection, resources


def close_connection(connection: duckdb.DuckDBPyConnection) -> None:
    if connection in _opened_here:
        connection.close()


def _disown_connections() -> None:
    """A forked child must never free its parent's DuckDB.

    That would remove the parent's spilled files, and crash on threads that the child lacks.
    """
    for connection in _opened_here:
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))
    _opened_here.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_connections)


def optimizers_off(*more: str) -> str:
    """A value for disabled_optimizers: the usual ones and these, as far as DuckDB has them."""
    return ",".join(name for name in (*_OPTIMIZERS_OFF, *more) if name in _known_optimizers)


def drop_temporaries(connection: duckdb.DuckDBPyConnection) -> None:
    # duckdb_views() would take 10 ms, to describe DuckDB's own views too.
    names = connection.execute("show tables from temp.main").fetchall()
    tables = names and connection.execute(_TEMPORARY_TABLES).fetchall()
    for (name,) in names:
        kind, quoted = "table" if (name,) in tables else "view", name.replace('"', '""')
        connection.execute(f'drop {kind} if exists temp.main."{quoted}"')
