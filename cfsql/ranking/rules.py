"""The rules of a list, as options."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Flag, auto
from pathlib import Path
from typing import Any, Self

from cfsql.errors import UsageError, check_range
from cfsql.options import MAX_LENGTH, Options, flag, numbers_by_name, option
from cfsql.parts import FALLBACKS


class Trait(Flag):
    """What a rule says of itself, so that no other file needs a list of rules."""

    NONE = 0
    PER_USER = auto()  # its effect depends on whom the list is for
    PER_LIST = auto()  # its effect on one item depends on the rest of the list
    ADDS_ITEMS = auto()  # it lists items that the model has not scored
    ITEMS_ONLY = auto()  # it cannot apply to a list of people
    READS_FILE = auto()  # its value is a file, a frame or ids


def rule(traits: Trait, default: Any, metavar: str | None, help: str, **more: Any) -> Any:
    """Declares a field of `Rules`, as `option` does, with its traits."""
    declared = option(default, metavar, help, **more)
    return field(default=default, metadata={**declared.metadata, "traits": traits})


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
    """The rules as the caller gave them. `RuleReader` makes a `Rulebook` of them."""

    heading = "What a list may hold"

    n: int = option(
        10, "N", "How many items a list holds.", between=(1, MAX_LENGTH), heading="Everyday"
    )
    only: Any = rule(
        Trait.READS_FILE, None, "FILE", "Recommend only the items in this file.", kind=Path
    )
    exclude: Any = rule(
        Trait.READS_FILE, None, "FILE", "Never recommend the items in this file.", kind=Path
    )
    exclude_pairs: Any = rule(
        Trait.READS_FILE | Trait.PER_USER,
        None,
        "FILE",
        "Rule out items for single users, from rows of user and item.",
        kind=str,
    )
    where: str | None = rule(
        Trait.ITEMS_ONLY,
        None,
        "CONDITION",
        'Recommend only items whose catalogue row meets this SQL, such as "stock > 0".',
    )
    sold_within: int | None = rule(
        Trait.ITEMS_ONLY,
        None,
        "DAYS",
        "Leave out items that no one has bought or looked at for DAYS days. New items stay.",
        between=(1, 10**5),
        needs="times",
    )
    max_per: tuple[tuple[str, int], ...] = rule(
        Trait.ITEMS_ONLY | Trait.PER_LIST,
        (),
        "COLUMN=M",
        "Allow at most M items with one value of a catalogue column, such as category=2.",
        parse=numbers_by_name(1, MAX_LENGTH, whole=True),
        repeatable=True,
    )
    variety: float = rule(
        Trait.ITEMS_ONLY | Trait.PER_LIST,
        0.0,
        "V",
        "Mark down items that resemble those above them in the list; 0.5 suits most shops.",
        between=(0, 8),
    )
    boost: str | None = rule(
        Trait.ITEMS_ONLY,
        None,
        "EXPRESSION",
        "Multiply each score by this SQL on the catalogue, such as \"if(brand = 'Birch', 2, 1)\".",
    )
    pin: tuple[tuple[int, str], ...] = rule(
        Trait.ITEMS_ONLY | Trait.PER_LIST | Trait.ADDS_ITEMS,
        (),
        "RANK=ID",
        "Put an item at a rank, if the other rules allow it. Repeat it for several.",
        parse=_pins,
        repeatable=True,
    )
    include_seen: bool = option(False, None, "Also recommend items that the user has had.")
    only_bought: bool = rule(
        Trait.PER_USER, False, None, "Recommend only items that the user has bought before."
    )
    fallback: str | None = rule(
        Trait.ADDS_ITEMS,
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

    def __post_init__(self) -> None:
        if self.only_bought:
            object.__setattr__(self, "include_seen", True)

    def needs(self) -> list[tuple[str, str]]:
        """What the data must have, and the flag of the rule that asks for it."""
        declared = self.declared().items()
        return [
            (one.needs, flag(name)) for name, one in declared if one.needs and getattr(self, name)
        ]

    @classmethod
    def names_with(cls, traits: Trait) -> list[str]:
        """The names of the rules that have any of these traits."""
        return [one.name for one in fields(cls) if one.metadata.get("traits", Trait.NONE) & traits]

    def given(self, traits: Trait) -> list[str]:
        """The names of the rules that are in force and have any of these traits."""
        values = ((name, getattr(self, name)) for name in self.names_with(traits))
        # A frame cannot be compared with a default, and no file is a default.
        files = self.names_with(Trait.READS_FILE)
        return [name for name, value in values if (value is not None if name in files else value)]

    def without(self, traits: Trait) -> Self:
        """These rules, less the rules that have any of the traits."""
        defaults = {name: self.declared()[name].default for name in self.names_with(traits)}
        return replace(self, **defaults)

    @property
    def about_items(self) -> str | None:
        """The flag of a rule that is given and cannot apply to a list of people."""
        return next(map(flag, self.given(Trait.ITEMS_ONLY)), None)

    @property
    def files(self) -> list[object]:
        return [getattr(self, name) for name in self.given(Trait.READS_FILE)]
