"""The rules of a list, as options."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfsql.errors import UsageError, check_range
from cfsql.options import MAX_LENGTH, Options, flag, numbers_by_name, option
from cfsql.parts import FALLBACKS


def _pins(flag: str, given: Any) -> tuple[tuple[int, str], ...]:
    """From `3=ID`, from several such texts, or from a mapping. An id may hold commas."""
    if isinstance(given, Mapping):
        given = list(given.items())
    pins = []
    for entry in given if isinstance(given, list | tuple) else [given]:
        rank, id = entry if isinstance(entry, tuple) else str(entry).partition("=")[::2]
        if not (str(rank).strip().isdecimal() and str(id).strip()):
            raise UsageError(f"{flag} takes a rank and an item's id, as in 1=A17, not {entry!r}.")
        check_range(f"The rank in {flag}", int(rank), 1, MAX_LENGTH, whole=True)
        pins.append((int(rank), str(id).strip()))
    if any(len(set(side)) < len(pins) for side in zip(*pins, strict=True)):
        raise UsageError(f"{flag} gives a rank or an item twice. Keep one.")
    return tuple(sorted(pins))


@dataclass(frozen=True)
class Rules(Options):
    """As they were given. `only`, `exclude` and `exclude_pairs` are files, frames or ids."""

    heading = "What a list may hold"

    n: int = option(
        10, "N", "How many items a list holds.", between=(1, MAX_LENGTH), heading="Everyday"
    )
    only: Any = option(None, "FILE", "Recommend only the items in this file.", kind=Path)
    exclude: Any = option(None, "FILE", "Never recommend the items in this file.", kind=Path)
    exclude_pairs: Any = option(
        None, "FILE", "Rule out items for single users, from rows of user and item.", kind=str
    )
    where: str | None = option(
        None,
        "CONDITION",
        'Recommend only items whose catalogue row meets this SQL, such as "stock > 0".',
    )
    max_per: tuple[tuple[str, int], ...] = option(
        (),
        "COLUMN=M",
        "Allow at most M items with one value of a catalogue column, such as category=2.",
        parse=numbers_by_name(1, MAX_LENGTH, whole=True),
        repeatable=True,
    )
    variety: float = option(
        0.0,
        "V",
        "Mark down items that resemble those above them in the list; 0.5 suits most shops.",
        between=(0, 8),
    )
    boost: str | None = option(
        None,
        "EXPRESSION",
        "Multiply each score by this SQL on the catalogue, such as \"if(brand = 'Birch', 2, 1)\".",
    )
    pin: tuple[tuple[int, str], ...] = option(
        (),
        "RANK=ID",
        "Put an item at a rank, if the other rules allow it. Repeat it for several.",
        parse=_pins,
        repeatable=True,
    )
    include_seen: bool = option(False, None, "Also recommend items that the user has had.")
    fallback: str | None = option(
        None,
        "MODEL",
        "Fill short lists and serve unknown users with best-sellers.",
        choices=tuple(FALLBACKS),
    )
    seed: int = option(
        0,
        "S",
        "The seed of the random model and of random splits.",
        between=(-(2**63), 2**63 - 1),
        heading="Everyday",
    )

    @property
    def about_items(self) -> str | None:
        """The flag of a rule that is given and cannot apply to a list of people."""
        names = ("where", "max_per", "variety", "boost", "pin")
        return next((flag(name) for name in names if getattr(self, name)), None)

    @property
    def files(self) -> tuple[object, ...]:
        return self.only, self.exclude, self.exclude_pairs
