"""A plan: files of sql/, each given its inputs and parameters by name. Nothing here runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Literal

from cfsql.engine import sqlfiles
from cfsql.engine.sqlfiles import Query

REQUEST = "request"  # the origin of whatever belongs to one call, and is never stored

# view: part of the query that reads it. once: the same, but computed once for all its readers.
# kept: a table of its own. given: a table that exists.
# The last three give the rows of their input, and differ from it only in batches:
# cut: the rows of one batch. hint: without rows that cannot matter. staged: copied for a round of
# batches, where the input is too large to scan for each.
Kind = Literal["view", "once", "kept", "given", "cut", "hint", "staged"]


@dataclass(frozen=True)
class Text:
    """An argument that is SQL, not a value: a column's name, or a checked expression."""

    sql: str


@dataclass(frozen=True)
class Value:
    """An argument that is worked out when it is needed: a column of a relation of one row."""

    relation: "Relation"
    column: str


Evaluate = Callable[[object], Any]  # works out a `Value`, and returns anything else as it is


@dataclass(frozen=True)
class Job:
    """A costly table, whose rows are worked out separately for each owner: see `Relation.per`."""

    label: str  # for the progress bar
    width: Value  # the most results that one owner can have
    announce: Callable[[], None] = lambda: None  # called before the work, if it is done at all


@dataclass(frozen=True, eq=False)
class Relation:
    """The result of one query. Equal recipes give equal rows, until an origin changes."""

    name: str
    query: Query
    arguments: Mapping[str, Any] = field(repr=False)
    recipe: str
    origins: frozenset[str]
    kind: Kind = "view"
    job: Job | None = None
    cost: "Relation | None" = None  # (number, cost): the rows that this step makes for each owner
    is_packed: bool = False  # whether it has a row of lists for each via
    # A step that gives the same rows sooner, if the data allows one. Only batches take it.
    shortcut: "Callable[[Evaluate], Relation | None] | None" = None

    def once(self) -> "Relation":
        return replace(self, kind="once") if self.kind == "view" else self

    def kept(self, job: Job | None = None) -> "Relation":
        is_table = self.kind in ("kept", "given")
        return self if is_table else replace(self, kind="kept", job=job)

    def requested(self) -> "Relation":
        return replace(self, origins=self.origins | {REQUEST})

    def costing(self, cost: "Relation") -> "Relation":
        return replace(self, cost=cost)

    def per(self, owner: str = "user_no") -> "Relation":
        """The same rows. Within a `Job`, no result mixes rows that differ in this column."""
        text = f"select * from entries where {owner} between $first and $last"
        return replace(_inline("batch", text, entries=self), kind="cut")

    def __getitem__(self, column: str) -> Value:
        return Value(self.kept(), column)

    def count(self) -> Value:
        return _inline("count", "select count(*) as size from entries", entries=self)["size"]

    def total(self, column: str) -> Value:
        text = f"select coalesce(sum({column}), 0) as total from entries"
        return _inline("total", text, entries=self)["total"]

    def among(self, key: str, chosen: "Relation", chosen_key: str = "number") -> "Relation":
        return self.matching(chosen, **{key: chosen_key})

    def outside(self, key: str, chosen: "Relation", chosen_key: str = "number") -> "Relation":
        return self.lacking(chosen, **{key: chosen_key})

    def matching(self, chosen: "Relation", **keys: str) -> "Relation":
        """The rows that have a match in `chosen`. Each key names a column there."""
        return self._joined("among", "semi", chosen, keys)

    def lacking(self, chosen: "Relation", **keys: str) -> "Relation":
        return self._joined("outside", "anti", chosen, keys)

    def _joined(
        self, name: str, how: str, chosen: "Relation", keys: Mapping[str, str]
    ) -> "Relation":
        same = " and ".join(f"entries.{mine} = chosen.{theirs}" for mine, theirs in keys.items())
        text = f"select entries.* from entries {how} join chosen on {same}"
        return _inline(name, text, entries=self, chosen=chosen)

    def distinct(self) -> "Relation":
        return _inline("different", "select distinct * from entries", entries=self)

    def where(self, condition: str) -> "Relation":
        """`condition` is our own text, such as a column of flags, and never a user's."""
        return _inline("filtered", f"select * from entries where {condition}", entries=self)

    def columns(self, *kept: str, **renamed: str) -> "Relation":
        """These columns alone. Each keyword is a new name for a column."""
        shown = [*kept, *(f"{old} as {new}" for new, old in renamed.items())]
        return _inline("renamed", f"select {', '.join(shown)} from entries", entries=self)

    def without(self, *columns: str) -> "Relation":
        if not columns:
            return self
        text = f"select * exclude ({', '.join(columns)}) from entries"
        return _inline("shown", text, entries=self)

    def ordered(self, key: str = "user_no") -> "Relation":
        """A table in which a scan can skip to the rows of one key."""
        return _inline("ordered", f"select * from entries order by {key}", entries=self).kept()

    def inputs(self) -> Iterator["Relation"]:
        for argument in self.arguments.values():
            if isinstance(argument, Relation):
                yield argument
            elif isinstance(argument, Value):
                yield argument.relation

    def table(self) -> "Relation":
        """This relation if it is kept, and else the one table that it is a view of."""
        if self.kind == "kept":
            return self
        [only] = self.inputs()
        return only.table()


def step(file: str, macros: tuple[str, ...] = (), /, **arguments: object) -> Relation:
    """sql/FILE.sql, with exactly the inputs and parameters that it names.

    `macros` are files that define or replace macros for it.
    """
    query = sqlfiles.query(file, macros)
    wanted = query.inputs + query.parameters
    if missing := [name for name in wanted if name not in arguments]:
        raise TypeError(f"sql/{file}.sql needs {', '.join(missing)}, which it was not given")
    if unknown := [name for name in arguments if name not in wanted]:
        raise TypeError(f"sql/{file}.sql has no input or parameter {', '.join(unknown)}")
    return _made(file.rpartition("/")[2], query, {name: arguments[name] for name in wanted})


def _inline(name: str, text: str, **inputs: Relation) -> Relation:
    return _made(name, Query(text, tuple(inputs)), inputs)


def _made(name: str, query: Query, arguments: Mapping[str, object]) -> Relation:
    described, origins = [sqlfiles.tokens(query.text)], frozenset[str]()
    for argument in arguments.values():
        if isinstance(argument, Value):
            described.append(argument.column)
            argument = argument.relation
        if isinstance(argument, Relation):
            origins |= argument.origins
        described.append(argument.recipe if isinstance(argument, Relation) else repr(argument))
    return Relation(name, query, arguments, _digest(described), origins)


def _digest(parts: Iterable[str]) -> str:
    return blake2b("\0".join(parts).encode(errors="backslashreplace"), digest_size=10).hexdigest()


def given(table: str, origin: str = REQUEST) -> Relation:
    """A table that exists. `origin` names the stored data whose fingerprint stands for it."""
    recipe = _digest([table if origin == REQUEST else origin])
    return Relation("given", Query(table), {}, recipe, frozenset([origin]), "given")


def column(name: str) -> Text:
    return Text('"' + name.replace('"', '""') + '"')


def union(relations: Iterable[Relation]) -> Relation:
    named = {f"part_{at}": one for at, one in enumerate(relations)}
    if len(named) == 1:
        return named["part_0"]
    return _inline("all", " union all ".join(f"select * from {name}" for name in named), **named)
