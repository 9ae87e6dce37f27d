"""How an option is declared. The command line, its help and the API's checks follow from that."""

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, ClassVar, Self, cast, get_args

from cfsql.errors import UsageError, check_choice, check_range

MAX_LENGTH = 100_000  # of K and N


@dataclass(frozen=True, eq=False)
class Option:
    default: Any
    metavar: str | None
    help: str
    between: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    needs: str | None = None  # what the data must have: a column of parts/data/contents.sql
    only_with: str | None = None  # another option, without which this one does nothing
    parse: Callable[[str, Any], Any] | None = None  # from the flag and text or Python values
    repeatable: bool = False
    heading: str | None = None  # in --help, if not that of its class
    flags: str | None = None  # if not its name with dashes
    kind: Any = None  # on the command line, if not its annotation

    def checked(self, flag: str, value: Any) -> Any:
        if self.parse:
            value = self.parse(flag, value)
        elif hasattr(value, "item") and getattr(value, "ndim", 1) == 0:  # one of numpy's numbers
            value = value.item()
        if self.choices:
            check_choice(flag, value, self.choices)
        if self.kind is bool:
            if value not in (True, False):
                raise UsageError(f"{flag} must be True or False, not {value!r}.")
            return bool(value)
        if self.between:
            check_range(flag, value, *self.between, whole=self.kind is int)
            return self.kind(value)
        return value


def option(default: Any, metavar: str | None, help: str, **more: Any) -> Any:
    """Declares a field of an `Options` dataclass. `more` sets the other fields of `Option`."""
    metadata = {"option": Option(default, metavar, help, **more)}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Options:
    """A group of options."""

    heading: ClassVar[str]

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return _declared(cast(Hashable, cls))

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return checked(cls.declared(), given)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        return cls(**cls.checked(given))


@cache
def _declared(group: Any) -> dict[str, Option]:
    declared = {}
    for one in (one for one in fields(group) if "option" in one.metadata):
        made: Option = one.metadata["option"]
        plain = next(kind for kind in get_args(one.type) or [one.type] if kind is not NoneType)
        kind = made.kind or (plain if plain in (int, float, bool, Path) and not made.parse else str)
        declared[one.name] = replace(made, kind=kind, heading=made.heading or group.heading)
    return declared


def checked(declared: Mapping[str, Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """The declared options among those given. None counts as not given."""
    stated = (name for name in declared if given.get(name) is not None)
    return {name: declared[name].checked(flag(name), given[name]) for name in stated}


def check_names(given: Mapping[str, Any], *known: Mapping[str, Any]) -> None:
    names = tuple(name for group in known for name in group)
    for name in given:
        check_choice("An option", name, names)


def assignments(flag: str, given: Any) -> dict[str, Any]:
    """From `a=1,b=x`, from several such texts, or from a mapping."""
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    pairs = []
    for entry in given if isinstance(given, list | tuple) else [given]:
        if isinstance(entry, tuple | list):
            pairs.append(tuple(entry))
            continue
        for name, equals, text in (part.rpartition("=") for part in str(entry).split(",")):
            if not (name.strip() and equals):
                raise UsageError(f"{flag} takes NAME=VALUE pairs with commas, not {entry!r}.")
            pairs.append((name.strip(), _parsed(text.strip())))
    if len(dict(pairs)) < len(pairs):
        raise UsageError(f"{flag} gives a name twice. Keep one.")
    return dict(pairs)


def numbers_by_name(low: float, high: float, whole: bool = False) -> Callable[[str, Any], Any]:
    """A parser for `a=1,b=5`, which gives sorted pairs."""

    def parse(flag: str, given: Any) -> tuple[tuple[str, float], ...]:
        found = assignments(flag, given)
        for name, value in found.items():
            check_range(f"{name} in {flag}", value, low, high, whole)
        return tuple((name, (int if whole else float)(found[name])) for name in sorted(found))

    return parse


def names(flag: str, given: Any) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else given
    return tuple(str(part).strip() for part in parts)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
