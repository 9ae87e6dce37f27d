"""Notes, progress and errors, on standard error. Users' text is never taken for markup."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING

from cfsql.engine.reporter import Reporter

if TYPE_CHECKING:
    from rich.progress import Progress

# Control characters, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Spells out whatever a terminal would obey."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_error(message: str) -> None:
    _say(f"Error: {message}")


def _say(text: str, on_stdout: bool = False) -> None:
    lines = "\n".join(map(inert, text.split("\n")))
    print(lines, file=sys.stdout if on_stdout else sys.stderr, flush=True)


class TerminalReporter(Reporter):
    def __init__(self, show_sql: bool = False, notes_are_results: bool = False) -> None:
        self._show_sql = show_sql
        self._notes_are_results = notes_are_results
        self._said: set[str] = set()
        self._lock = Lock()
        self._bars: Progress | None = None

    def note(self, text: str) -> None:
        if text not in self._said or self._notes_are_results:
            self._said.add(text)
            _say(text, on_stdout=self._notes_are_results and not text.startswith("Warning:"))

    def sql(self, name: str, text: str, parameters: Mapping[str, object], seconds: float) -> None:
        if not self._show_sql:
            return
        bound = "".join(f", ${key} = {value!r}" for key, value in parameters.items())
        with self._lock:
            _say(f"-- sql/{name}.sql: {seconds:.3f} s{bound}")
            # A file that runs once a batch is printed once.
            if name not in self._said:
                self._said.add(name)
                _say(text)

    @contextmanager
    def progress(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        if not sys.stderr.isatty() or total in (0, 1) or self._show_sql:
            yield lambda: None
            return
        is_outermost = self._bars is None
        bars = self._bars = self._bars or _new_bars()
        task = bars.add_task(label, total=total)
        bars.start()
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)
            if is_outermost:
                bars.stop()
                self._bars = None


def _new_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
