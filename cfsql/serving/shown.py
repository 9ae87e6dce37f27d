"""The records of the lists that each user was given, for trials and for resting ignored items."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from datetime import datetime, timedelta
from typing import Any

from cfsql.errors import DatabaseError
from cfsql.serving import erasure
from cfsql.serving.target import Target, now, sql

KEPT_DAYS = 30
_FLUSH_SECONDS = 0.2
_PRUNE_SECONDS = 60
_MOST_WAITING = 100_000  # lists, while the target cannot be written
_ASSIGN = """
    insert into assignments values ($user_id, $trial_no, $arm, $time)
    on conflict (user_id, trial_no) do update set assigned_at = $time
    where $time < assignments.assigned_at
"""


def prune(target: Target) -> None:
    with target.writing(is_durable=False) as session:
        session.run("delete from shown where shown_at < $end", end=now() - timedelta(KEPT_DAYS))


def resting(target: Target, user_id: str, times: int, since: datetime) -> list[str]:
    """The items that the user was shown so many times, and has never touched."""
    rows = target.rows(sql("resting"), user_id=user_id, since=since, times=times)
    return [item_id for (item_id,) in rows]


class ShownRecords:
    """Collects the lists that were given out. A thread writes them, so that no answer waits."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._process: int | None = None

    def add(self, user_id: str, items: list[str], trial_no: int | None, arm: str | None) -> None:
        if self._process != os.getpid():
            self._start()
        given = {"user_id": user_id, "items": items, "time": now()}
        self._waiting.append(given | {"trial_no": trial_no, "arm": arm})

    def _start(self) -> None:
        with self._target.starting:
            if self._process != os.getpid():
                self._waiting: deque[dict[str, Any]] = deque(maxlen=_MOST_WAITING)
                self._closed = threading.Event()
                self._writer = threading.Thread(target=self._keep_writing, daemon=True)
                self._writer.start()
                self._process = os.getpid()
                atexit.register(self.close)

    def close(self) -> None:
        """Writes what is waiting."""
        if self._process == os.getpid():
            self._closed.set()
            self._writer.join()
            self._process = None
            atexit.unregister(self.close)

    def _keep_writing(self) -> None:
        prune_at, is_last, is_failing = 0.0, False, False
        while not is_last:
            is_last = self._closed.wait(_FLUSH_SECONDS)
            lists = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                if time.monotonic() > prune_at:
                    prune(self._target)
                    prune_at = time.monotonic() + _PRUNE_SECONDS
                if lists:
                    self._write(lists)
                is_failing = False
            except DatabaseError as error:
                self._waiting.extendleft(reversed(lists))
                if not is_failing:
                    logging.getLogger("cfsql").warning("Lists cannot be recorded. %s", error)
                is_failing = True

    def _write(self, lists: list[dict[str, Any]]) -> None:
        with self._target.writing(is_durable=False) as session:
            session.hold_erasures()
            erased = erasure.times(session, {one["user_id"] for one in lists})
            kept = [
                one
                for one in lists
                if one["user_id"] not in erased or one["time"] > erased[one["user_id"]]
            ]
            session.run_each("insert into shown values ($user_id, $time, $items)", kept)
            session.run_each(_ASSIGN, [one for one in kept if one["arm"]])
