"""The connections that a process keeps to a target, and what becomes of them in a fork."""

import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, Generic, Protocol, TypeVar

_CONNECTIONS = 8  # at a time, for each target in each process
_FORK_WAIT = 60  # seconds, for the calls that are under way


class Closable(Protocol):
    def close(self) -> None: ...


Connection = TypeVar("Connection", bound=Closable)


class _ForkGate:
    """SQLite notes a file's locks in the memory of the process. A child that was forked during a
    call would take them for held, for ever. So a fork waits for the calls, and they for the fork.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._calls: Counter[int] = Counter()  # by thread
        self._forking: int | None = None

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._changed:
            while self._forking not in (None, me) and me not in self._calls:
                self._changed.wait()
            self._calls[me] += 1

    def __exit__(self, *exception: object) -> None:
        me = threading.get_ident()
        with self._changed:
            self._calls[me] -= 1
            if not self._calls[me]:
                del self._calls[me]
            if self._forking:
                self._changed.notify_all()

    def shut(self) -> None:
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._forking is None)
            self._forking = me
            self._changed.wait_for(lambda: self._calls.keys() <= {me}, _FORK_WAIT)

    def open(self) -> None:
        with self._changed:
            self._forking = None
            self._changed.notify_all()


NO_FORK = _ForkGate()


class Pool(Generic[Connection]):
    def __init__(self, delays_forks: bool, in_child: Callable[[], None]) -> None:
        self._gate = NO_FORK if delays_forks else nullcontext()
        self._in_child = weakref.WeakMethod(in_child)
        self._idle: list[Connection] = []
        self._permits = threading.Semaphore(_CONNECTIONS)
        _POOLS.add(self)

    @contextmanager
    def borrowed(
        self, connect: Callable[[], Connection], is_current: Callable[[Connection], bool]
    ) -> Iterator[Connection]:
        with self._gate, self._permits:
            connection = self._idle_one(is_current) or connect()
            try:
                yield connection
            except BaseException:
                connection.close()  # which also rolls back
                raise
            self._idle.append(connection)

    def _idle_one(self, is_current: Callable[[Connection], bool]) -> Connection | None:
        with suppress(IndexError):
            while not is_current(connection := self._idle.pop()):
                connection.close()
            return connection
        return None

    def close(self) -> None:
        with self._gate, suppress(IndexError):
            while True:
                self._idle.pop().close()

    def start_afresh(self) -> None:
        """The threads that held its permits and its owner's locks are not in the child."""
        self._idle, self._permits = [], threading.Semaphore(_CONNECTIONS)
        if in_child := self._in_child():
            in_child()


_POOLS: weakref.WeakSet[Pool[Any]] = weakref.WeakSet()


def _before_fork() -> None:
    NO_FORK.shut()
    for pool in list(_POOLS):
        pool.close()


def _in_child() -> None:
    NO_FORK.reset()
    for pool in list(_POOLS):
        pool.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=NO_FORK.open, after_in_child=_in_child)
