"""What DuckDB's lock on a file lacks: fairness to writers, and safety among threads."""

import os
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cfsql.engine import scratch

if sys.platform != "win32":
    import fcntl

_PAUSE = 0.02  # seconds between two tries
_QUIET = 0.5  # a shorter wait is not worth a note
_FRESH = 2.0  # a writer's sign counts for this long, so that of a killed writer does no harm


class Busy(Exception):
    """The file is in use. The text says by whom."""


def in_turn(
    path: Path, write: bool, wait: float, take: Callable[[], None], tell: Callable[[str], None]
) -> None:
    """Calls `take` until it stops raising Busy, for `wait` seconds at most.

    A writer that has to wait keeps a sign beside the file, and new readers stand back while it
    is there, so the readers at work run out. The sign is a courtesy only: a reader goes ahead
    after `wait` seconds, and a folder that cannot hold a sign costs a writer only its priority.
    """
    sign = path.with_name(f"{path.name}.wait")
    started, is_told = time.monotonic(), False

    def pause(holder: str) -> None:
        nonlocal is_told
        if not is_told and time.monotonic() - started > _QUIET:
            is_told = True
            tell(holder)
        time.sleep(_PAUSE)

    while not write and _is_fresh(sign) and time.monotonic() < started + wait:
        pause("a command that is about to write")
    deadline = time.monotonic() + wait
    try:
        while True:
            try:
                return take()
            except Busy as busy:
                if time.monotonic() >= deadline:
                    raise
                if write:
                    _put_up(sign)
                pause(str(busy))
    finally:
        if write:
            _take_down(sign)


def _is_fresh(sign: Path) -> bool:
    try:
        return abs(time.time() - sign.stat().st_mtime) < _FRESH
    except OSError:
        return False


def _put_up(sign: Path) -> None:
    with suppress(OSError):
        sign.touch()
        if not sign.stat().st_size:
            scratch.LEFTOVERS.add(sign)


def _take_down(sign: Path) -> None:
    """Another writer that still waits puts it up again. A file with content is not ours."""
    with suppress(OSError):
        if not sign.stat().st_size:
            sign.unlink()
    scratch.LEFTOVERS.discard(sign)


class Holders:
    """The connections of this process that have one file open.

    DuckDB's POSIX lock belongs to the process: it keeps no other thread out, and it ends when
    any thread closes the file. So a writer is alone here, and each reader adds a lock that
    belongs to its own descriptor. Only Linux has those, and Windows locks by handle anyway; on
    other systems the readers of one process take turns.

    The caller's own DuckDB connection has such a lock too. DuckDB keeps us out while that
    connection writes. If it only reads, we may read beside it on Linux, where its lock can be
    tied to its descriptor before we close ours.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._guard = threading.Lock()  # so that no one closes the file between a reader's locks
        self._count = 0
        self._is_shared = True

    @staticmethod
    def of(path: Path) -> "Holders":
        return _HOLDERS.setdefault(path, Holders(path))

    @contextmanager
    def holding(
        self, write: bool, attach: Callable[[], None], detach: Callable[[], None]
    ) -> Iterator[None]:
        with ExitStack() as locks:
            with self._guard:
                if not self._has_room(write):
                    raise Busy("another connection of this program")
                attach()
                self._is_shared = not write and _lock_for_reading(self._path, locks)
                self._count += 1
            try:
                yield
            finally:
                with self._guard:
                    try:
                        detach()
                    finally:
                        if self._count == 1 and self._is_shared:
                            _keep_locks_of_others(self._path)
                        locks.close()
                        self._count -= 1

    def _has_room(self, write: bool) -> bool:
        if self._count:
            return self._is_shared and not write
        return (sys.platform == "linux" and not write) or not _descriptors(self._path)


def _descriptors(path: Path) -> list[int]:
    """The descriptors by which this process has the file open. Finding them opens none."""
    found = []
    with suppress(OSError):  # there is no such file yet, or this is Windows
        status = path.stat()
        for number in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
            with suppress(OSError):
                if os.path.samestat(os.fstat(number), status):
                    found.append(number)
    return found


def _keep_locks_of_others(path: Path) -> None:
    """Gives each descriptor of the file a read lock of its own, which lasts until it is closed."""
    for descriptor in _descriptors(path):
        with suppress(OSError):
            _set_lock(descriptor, fcntl.F_RDLCK)


def _set_lock(descriptor: int, kind: int) -> None:
    fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0))


def _lock_for_reading(path: Path, locks: ExitStack) -> bool:
    """Returns whether other threads may now read the file too."""
    if sys.platform != "linux":
        return sys.platform == "win32"
    try:
        descriptor = locks.enter_context(path.open("rb", buffering=0)).fileno()
        _set_lock(descriptor, fcntl.F_RDLCK)
    except OSError:
        return False
    # Closing is not enough once a child has a copy.
    locks.callback(_set_lock, descriptor, fcntl.F_UNLCK)
    return True


_HOLDERS: dict[Path, Holders] = {}
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_HOLDERS.clear)
