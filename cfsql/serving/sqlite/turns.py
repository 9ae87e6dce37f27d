"""The lock by which nights and publications take turns at a SQLite target.

It is a transaction on an empty database beside the target. So it works wherever SQLite does,
between threads as between processes, and a kill ends it.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cfsql.errors import DatabaseError
from cfsql.serving.pool import NO_FORK

_POLL_SECONDS = 0.1
_held: dict[tuple[int, Path], sqlite3.Connection] = {}  # by thread and file


@contextmanager
def turn(target: Path, waits: bool = True) -> Iterator[bool]:
    """Gives whether it got the turn. A thread never waits for itself, so a night can publish."""
    key = (threading.get_ident(), Path(f"{target.resolve()}-lock"))
    if key in _held:
        yield waits
        return
    while not _take(key) and waits:
        time.sleep(_POLL_SECONDS)
    try:
        yield key in _held
    finally:
        with NO_FORK:
            if lock := _held.pop(key, None):
                lock.close()


def _take(key: tuple[int, Path]) -> bool:
    with NO_FORK:
        lock = None
        try:
            lock = sqlite3.connect(key[1], 0, isolation_level=None, check_same_thread=False)
            lock.execute("pragma journal_mode = off")
            lock.execute("begin immediate")
        except sqlite3.Error as error:
            if lock:
                lock.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return False
            raise DatabaseError(f"SQLite cannot use {key[1]}: {error}.") from error
        _held[key] = lock
        return True


def _forget_in_child() -> None:
    """A child has none of its parent's locks, and closing its copies ends none of them."""
    while _held:
        _held.popitem()[1].close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_in_child)
