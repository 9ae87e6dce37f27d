"""How a command is declared, once for Python and for the shell.

A command is a method of `Database` under `@command`. Its docstring is the shell's help, up to a
paragraph that starts with "In Python". A parameter that is annotated with `argument` or `flagged`
is in the shell too, and any other is for Python alone.
"""

import csv
import inspect
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Annotated, Any, TypeVar, cast

from cfsql.engine.answer import Answer
from cfsql.ingest.sources import without_secrets
from cfsql.options import Option, check_names, flag
from cfsql.output import tables
from cfsql.ranking.model import MODELS

Group = Mapping[str, Option]
Show = Callable[[Answer], None]
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class InShell:
    """How the shell takes one parameter of a method."""

    option: Option
    is_positional: bool = False
    completions: Sequence[str] = ()


def argument(metavar: str, help: str, completions: Sequence[str] = (), **more: Any) -> InShell:
    """A parameter that the shell takes by its position. `more` sets fields of `Option`."""
    return InShell(Option(None, metavar, help, **more), True, completions)


def flagged(metavar: str | None, help: str, **more: Any) -> InShell:
    """A parameter that the shell takes as --its-name. `more` sets fields of `Option`.

    The text is passed on as it is, unless the annotation or `kind` is a number, a bool or a path,
    or there is a `parse`.
    """
    return InShell(Option(None, metavar, help, **more))


@dataclass
class ShellCall:
    """One call from the shell, which a command's `in_shell` may check or change before it runs."""

    typed: dict[str, Any]  # every argument and option, such as db and format; None if not given
    keywords: dict[str, Any]  # what the method gets
    show: Show | None  # prints the result, unless --format or --output is given

    @property
    def is_for_a_table(self) -> bool:
        return self.typed["format"] in (None, "table") and self.typed["output"] is None

    def line(self, *words: str, without: Sequence[str] = ()) -> str:
        """The command line, for others to read, so without the secrets that a URL may have."""
        line = ["cfsql", *words]
        for name in (name for name in self.typed if name not in without):
            given = self.typed[name]
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, bool):
                    line.append(flag(name if value else f"no_{name}"))
                elif value is not None:
                    line += [flag(name), "URL" if name == "master" else without_secrets(str(value))]
        return shlex.join(line)


@dataclass(frozen=True)
class Command:
    """All that is declared about a command beside its method's signature."""

    name: str  # in the shell
    examples: Sequence[str]
    # The groups that make up its **options. A function may give a group that is slow to import.
    groups: Sequence[Group | Callable[[], Group]] = ()
    show: Show | None = tables.plain  # None if the command's notes are its result
    takes_data: bool = False  # whether it can work on --data in place of a database
    takes_spark: bool = False
    reads_like_data: bool = False  # whether --columns and the like hold for its own files too
    more_help: str = ""
    in_shell: Callable[[ShellCall], None] = field(default=lambda call: None)

    @cached_property
    def options(self) -> dict[str, Option]:
        groups = (group() if callable(group) else group for group in self.groups)
        return {name: one for group in groups for name, one in group.items()}

    def __call__(self, method: Method) -> Method:
        named = inspect.signature(method).parameters

        @wraps(method)
        def checking_names(*arguments: Any, **keywords: Any) -> Any:
            if unnamed := {name: None for name in keywords if name not in named}:
                check_names(unnamed, self.options, {n: None for n in named if n not in _NO_NAMES})
            return method(*arguments, **keywords)

        checking_names.command = self  # type: ignore[attr-defined]
        return cast(Method, checking_names)


command = Command
_NO_NAMES = ("self", "options")


def _split_ids(flag: str, lists: list[str]) -> list[str]:
    """Splits at commas. An id that has a comma goes in double quotes."""
    return [cell for row in csv.reader(lists, skipinitialspace=True) for cell in row]


# The parameters that several commands share.
A_MODEL = argument("MODEL", f"One of {', '.join(MODELS)}, or a name from fit --as.", MODELS)
ModelName = Annotated[str, A_MODEL]
UserIds = Annotated[object, flagged("ID", "A user's id. Repeat it for several.", repeatable=True)]
VisitedItems = Annotated[
    object,
    flagged(
        "ID,ID",
        "The items that a visitor has looked at, the oldest first.",
        repeatable=True,
        parse=_split_ids,
    ),
]
