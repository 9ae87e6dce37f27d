"""The log of the nights, and the lock by which two of them take turns."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cfsql.errors import CfsqlError, DatabaseError
from cfsql.serving.checks import Refused
from cfsql.serving.target import Target, as_time

_POLL_SECONDS = 0.5
_KEPT = 1_000  # nights
_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)""")
_LATEST = """
    select night_no, started_at, ended_at, outcome, message, details from nights
    order by night_no desc limit $n
"""
_END = """
    update nights set ended_at = $now, outcome = $outcome, message = $message, details = $details
    where night_no = $number
"""


@dataclass
class Night:
    night_no: int
    started_at: datetime
    ended_at: datetime | None = None
    outcome: str = "running"  # or published, refused, failed or killed
    message: str | None = None
    details: dict[str, Any] = field(default_factory=dict)  # no erasure reaches them: put no id here


@contextmanager
def night(target: Target, waiting: Callable[[], object] = lambda: None) -> Iterator[Night]:
    """Logs the work inside it as one night. If another is under way, this one calls `waiting`
    once, and starts when that has ended."""
    target.prepare()
    with _turn(target, waiting):
        current = _start(target)
        try:
            yield current
        except BaseException as error:
            current.outcome = "refused" if isinstance(error, Refused) else "failed"
            current.message = _without_values(error)
            with suppress(DatabaseError):  # the night's own error says more
                _end(target, current)
            raise
        current.outcome = "published"
        _end(target, current)


def latest(target: Target, n: int) -> list[Night]:
    """The newest come first."""
    rows = target.rows(_LATEST, n=n)
    is_killed = False
    if rows and rows[0][3] == "running":
        with target.night_lock() as is_killed:
            rows = target.rows(_LATEST, n=n)  # it may have ended meanwhile
    return [
        Night(
            number,
            as_time(started_at),
            ended_at and as_time(ended_at),
            "killed" if outcome == "running" and is_killed else outcome,
            message,
            json.loads(details),
        )
        for number, started_at, ended_at, outcome, message, details in rows
    ]


@contextmanager
def _turn(target: Target, waiting: Callable[[], object]) -> Iterator[None]:
    has_waited = False
    while True:
        with target.night_lock() as has_turn:
            if has_turn:
                yield
                return
        if not has_waited:
            waiting()
        has_waited = True
        time.sleep(_POLL_SECONDS)


def _without_values(error: BaseException) -> str:
    """An error may quote a cell of the export, and no erasure would reach an id in the log."""
    return _QUOTED.sub("…", str(error)) if isinstance(error, CfsqlError) else type(error).__name__


def _start(target: Target) -> Night:
    with target.writing() as session:
        number = session.value("select coalesce(max(night_no), 0) + 1 from nights")
        started = Night(number, session.now())
        session.run("update nights set outcome = 'killed' where outcome = 'running'")
        session.run("delete from nights where night_no <= $last", last=number - _KEPT)
        session.run(
            "insert into nights values ($number, $now, null, 'running', null, '{}')",
            number=number,
            now=started.started_at,
        )
    return started


def _end(target: Target, ended: Night) -> None:
    with target.writing() as session:
        ended.ended_at = session.now()
        session.run(
            _END,
            number=ended.night_no,
            now=ended.ended_at,
            outcome=ended.outcome,
            message=ended.message,
            details=json.dumps(ended.details, default=str),
        )
