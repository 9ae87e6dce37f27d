"""How many trials and minutes a search has left."""

import time
from collections.abc import Callable
from dataclasses import dataclass


class SpentError(Exception):
    """No trial or no time is left."""


@dataclass
class Budget:
    trials: int
    minutes: float | None
    advance: Callable[[], None]
    spent: int = 0

    def __post_init__(self) -> None:
        self._started = time.monotonic()

    def is_late(self, share: float = 1.0) -> bool:
        """Leaves the time of a few trials, for the exact figures at the end."""
        elapsed = time.monotonic() - self._started
        ahead = min(3 * elapsed / max(self.spent, 1), elapsed)
        return self.minutes is not None and elapsed + ahead > 60 * share * self.minutes

    def narrow(self, share: float) -> None:
        """Gives up all but this share of the trials that are left."""
        self.trials = self.spent + int(min(share, 1) * (self.trials - self.spent))

    def spend(self, trials: int) -> None:
        if self.is_late() or self.spent + trials > self.trials:
            raise SpentError
        self.spent += trials
        for _ in range(trials):
            self.advance()
