"""Who is in which arm of a trial, and the records of what each user was shown."""

import atexit
import logging
import os
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Self

from cfsql.errors import DatabaseError
from cfsql.serving.target import Target, digest, now

_FLUSH_SECONDS = 0.2
_PRUNE_SECONDS = 60
_MOST_WAITING = 100_000  # lists, while the target cannot be written


@dataclass(frozen=True)
class Trial:
    number: int
    control_share: float

    @classmethod
    def joined(cls, target: Target, share: float, control_model: str | None, anew: bool) -> Self:
        """The current trial if it has these settings, and otherwise a new one."""
        latest = "select trial_no, control_share, control_model from trials order by 1 desc limit 1"
        with target.writing() as session:
            [(number, *settings)] = session.run(latest) or [(0,)]
            if anew or settings != [share, control_model]:
                number += 1
                session.run(
                    "insert into trials values ($number, $share, $control_model, $now) "
                    "on conflict do nothing",
                    number=number,
                    share=share,
                    control_model=control_model,
                    now=now(),
                )
        return cls(number, share)

    def arm(self, user_id: str) -> str:
        """The same lot as PostgreSQL's cfsql.arm() draws."""
        lot = int(digest(f"{self.number}:{user_id}")[:8], 16) / 2**32
        return "control" if lot < self.control_share else "model"


class ShownRecords:
    """Collects the lists that were given out. A thread writes them, so that no answer waits."""

    def __init__(self, target: Target, trial: Trial | None) -> None:
        self._target, self._trial = target, trial
        self._process: int | None = None
        self._starting = threading.Lock()

    def add(self, user_id: str, arm: str | None, items: list[str]) -> None:
        if self._process != os.getpid():
            self._start()
        self._waiting.append({"user_id": user_id, "arm": arm, "items": items, "time": now()})

    def _start(self) -> None:
        with self._starting:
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
                    self._target.prune_shown()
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
            since = "select digest from erasures where erased_at >= $time"
            if erased := {one for (one,) in session.run(since, time=lists[0]["time"])}:
                lists = [one for one in lists if digest(one["user_id"]) not in erased]
            session.run_each("insert into shown values ($user_id, $time, $items)", lists)
            if self._trial:
                trial = {"trial_no": self._trial.number, "items": None}
                session.run_each(
                    "insert into assignments values ($user_id, $trial_no, $arm, $time) "
                    "on conflict (user_id, trial_no) do update set assigned_at = $time "
                    "where $time < assignments.assigned_at",
                    (one | trial for one in lists),
                )
