"""Clearing erased ids out of a SQLite file and its log, without keeping events waiting.

SQLite overwrites what it deletes. But when it moves rows between pages, it may leave a copy in the
unused part of a page. Only writing the whole file anew removes those, and events wait for that.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from cfsql.errors import DatabaseError
from cfsql.serving.sqlite.session import WAIT, inode_of
from cfsql.serving.target import Session, Target

_READERS_WAIT = 10  # seconds
_SMALL = 50_000_000  # bytes, of a file that is written anew in about half a second
_DISTINCTIVE = 8  # bytes, of an id that does not turn up in a file by chance
_MOST_SOUGHT = 20  # ids
_BLOCK = 2**22  # bytes. A multiple of any page's size, and a short text lies within one page
_POSTPONE = "pragma user_version = 1"  # leaves the rewriting to `catch_up`

# Closing any descriptor of a file ends all the locks that the process has on it, SQLite's too.
_never_closed: dict[tuple[Path, int | None], int] = {}


def scrub(target: Target, path: Path, user_ids: Sequence[str], thorough: bool) -> None:
    is_small = path.stat().st_size <= _SMALL
    if thorough or is_small or len(user_ids) > _MOST_SOUGHT or _has_traces(target, path, user_ids):
        with target.session() as session:
            rewrite(session)
        _await_empty_log(target)


def _has_traces(target: Target, path: Path, user_ids: Sequence[str]) -> bool:
    sought = [one.encode() for one in user_ids if len(one.encode()) >= _DISTINCTIVE]
    if len(sought) < len(user_ids):
        target.rows(_POSTPONE)
    try:
        _await_empty_log(target)
    except DatabaseError:
        target.rows(_POSTPONE)  # a second erasure would no longer know the merged visitors
        raise
    return _has_any(path, sought)


def catch_up(session: Session) -> None:
    """Writes the file anew after a publication, if an erasure has left that to the night."""
    if session.value("pragma user_version"):
        rewrite(session)


def rewrite(session: Session) -> None:
    session.run("pragma temp_store = file")  # vacuum makes a copy of the whole file
    session.run("vacuum")
    session.run("pragma temp_store = memory")
    session.run("pragma user_version = 0")


def empty_log(session: Session) -> bool:
    """Returns False if a reader is in the way. Writers wait while this does, so it hardly does."""
    session.run("pragma wal_checkpoint(passive)")
    session.run("pragma busy_timeout = 50")
    is_blocked = session.value("pragma wal_checkpoint(truncate)")
    session.run(f"pragma busy_timeout = {WAIT * 1000}")
    return not is_blocked


def _await_empty_log(target: Target) -> None:
    deadline = time.monotonic() + _READERS_WAIT
    while time.monotonic() < deadline:
        with target.session() as session:
            if empty_log(session):
                return
        time.sleep(0.2)
    raise DatabaseError(
        f"Another program is in a long transaction on {target.name}, so the erased rows are "
        "still in the file's log. Close that program, and erase again."
    )


def _has_any(path: Path, sought: list[bytes]) -> bool:
    key = (path, inode_of(path))
    if key not in _never_closed:
        _never_closed[key] = os.open(path, os.O_RDONLY)
    for start in range(0, path.stat().st_size if sought else 0, _BLOCK):
        block = os.pread(_never_closed[key], _BLOCK, start)
        if any(one in block for one in sought):
            return True
    return False
