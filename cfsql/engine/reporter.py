"""How running work tells its caller what is going on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager


class Reporter:
    """Says nothing. The command line's subclass writes to standard error."""

    def note(self, text: str) -> None:
        """Something that the user should know about a result."""

    def sql(self, name: str, text: str, parameters: Mapping[str, object], seconds: float) -> None:
        """A SQL file has run."""

    @contextmanager
    def progress(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        """A long step. Yields a function to call after each of its `total` parts."""
        yield lambda: None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
