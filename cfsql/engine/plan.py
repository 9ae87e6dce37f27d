"""A plan: files of sql/, each given its inputs and parameters by name. Nothing here runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Literal

from cfsql.engine import sqlfiles
from cfsql.engine.sqlfiles import Query

REQUEST = "request"  # the origin of whatever belongs to one call, and is never stored


@dataclass(frozen=True)
class Text:
    """An argument that is SQL, not a value: a column's name, or a checked expression."""

    sql: str


@dataclass(frozen=True)
class Value:
    """An argument that is worked out when it is needed: a column of a relation of one row."""

    relation: "Relation"
    column: str


@dataclass(frozen=True)
class Batches:
    """How to cut a costly step. Whatever it reads through `batch` is cut accordingly."""

    label: str
    costs: "Relation"  # (number, cost): the rows that each source or user will make
    candidates: Value  # the most results that one of them can have
    announce: Callable[[], None] = lambda: None  # called before the work, if it is done at all


@dataclass(frozen=True, eq=False)
class Relation:
    """The result of one query. Equal recipes give equal rows, until an origin changes."""

    file: str
    query: Query
    arguments: Mapping[str, Any] = field(repr=False)
    recipe: str
    origins: frozenset[str]
    # view: part of the query that reads it. once: the same, but computed once for all its readers.
    # kept: a table of its own. given: a table that exists. hint: a view, but only in batches.
    # staged: a table for a round of batches, but only where its entries are too large to rescan.
    kind: Literal["view", "once", "kept", "given", "hint", "staged"] = "view"
    batches: Batches | None = None

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    def once(self) -> "Relation":
        return replace(self, kind="once") if self.kind == "view" else self

    def kept(self, batches: Batches | None = None) -> "Relation":
        is_table = self.kind in ("kept", "given")
        return self if is_table else replace(self, kind="kept", batches=batches)

    def requested(self) -> "Relation":
        return replace(self, origins=self.origins | {REQUEST})

    def __getitem__(self, column: str) -> Value:
        return Value(self.kept(), column)

    def inputs(self) -> Iterator["Relation"]:
        for argument in self.arguments.values():
            if isinstance(argument, Relation):
                yield argument
            elif isinstance(argument, Value):
                yield argument.relation


def step(file: str, measure: str = "cosine", /, **arguments: object) -> Relation:
    """sql/FILE.sql. It takes the arguments that it names; a missing one is a KeyError."""
    has_weights = bool(arguments.get("has_weights", True))
    return _made(file, sqlfiles.query(file, measure, has_weights), arguments)


def _made(file: str, query: Query, given: Mapping[str, object]) -> Relation:
    arguments = {name: given[name] for name in query.inputs + query.parameters}
    described, origins = [query.text], frozenset[str]()
    for argument in arguments.values():
        if isinstance(argument, Value):
            described.append(argument.column)
            argument = argument.relation
        if isinstance(argument, Relation):
            origins |= argument.origins
        described.append(argument.recipe if isinstance(argument, Relation) else repr(argument))
    return Relation(file, query, arguments, _digest(described), origins)


def _digest(parts: Iterable[str]) -> str:
    return blake2b("\0".join(parts).encode(errors="backslashreplace"), digest_size=10).hexdigest()


def given(table: str, origin: str = REQUEST) -> Relation:
    """A table that exists. `origin` names the stored data whose fingerprint stands for it."""
    recipe = _digest([table if origin == REQUEST else origin])
    return Relation("given", Query(table, (), ()), {}, recipe, frozenset([origin]), "given")


def column(name: str) -> Text:
    return Text('"' + name.replace('"', '""') + '"')


def union(relations: Iterable[Relation]) -> Relation:
    named = {f"part_{chr(97 + at % 26) * (at // 26 + 1)}": one for at, one in enumerate(relations)}
    if len(named) == 1:
        return named["part_a"]
    return _made("all", Query.of(" union all ".join(f"select * from {n}" for n in named)), named)


def without(entries: Relation, *columns: str) -> Relation:
    if not columns:
        return entries
    query = Query.of(f"select * exclude ({', '.join(columns)}) from entries")
    return _made("shown", query, {"entries": entries})


def count(entries: Relation) -> Value:
    return step("runtime/count", entries=entries)["size"]


def among(entries: Relation, key: str, chosen: Relation, chosen_key: str = "number") -> Relation:
    return _matched("runtime/among", entries, key, chosen, chosen_key)


def outside(entries: Relation, key: str, chosen: Relation, chosen_key: str = "number") -> Relation:
    return _matched("runtime/outside", entries, key, chosen, chosen_key)


def _matched(file: str, entries: Relation, key: str, chosen: Relation, other: str) -> Relation:
    return step(file, entries=entries, key=Text(key), chosen=chosen, chosen_key=Text(other))


def batch(entries: Relation, key: str = "user_no") -> Relation:
    bounds = {"first": Text("$first"), "last": Text("$last")}
    return replace(step("runtime/batch", entries=entries, key=Text(key), **bounds), kind="hint")


def contenders(entries: Relation, owner: str, value: str, k: int) -> Relation:
    made = step("runtime/contenders", entries=entries, owner=Text(owner), value=Text(value), k=k)
    return replace(made, kind="hint")


def staged(packed: Relation, history: Relation) -> Relation:
    """The packed rows that a batch's history names, and perhaps others."""
    return replace(among(packed, "via", history, "item_no"), kind="staged")


def tables_behind(relations: Iterable[Relation]) -> list[Relation]:
    """The tables that requests like these read, and that are the same for every request."""
    found: dict[str, Relation] = {}
    visited, waiting = set[Relation](), list(relations)
    while waiting:
        if (relation := waiting.pop()) not in visited:
            visited.add(relation)
            if relation.kind == "kept" and REQUEST not in relation.origins:
                found[relation.recipe] = relation
            else:
                waiting += relation.inputs()
    return list(found.values())
