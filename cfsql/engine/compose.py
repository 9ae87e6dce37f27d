"""Writes a plan as one query, with a named CTE for each step."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from cfsql.engine.plan import Relation, Text, Value
from cfsql.engine.sqlfiles import PARAMETER, TABLE


@dataclass
class Statement:
    text: str = ""
    parameters: dict[str, object] = field(default_factory=dict)
    steps: list[tuple[str, dict[str, object]]] = field(default_factory=list)  # for --show-sql
    # The tables that every batch reads whole, and the steps that could spare it some of them.
    scanned: dict[str, Relation] = field(default_factory=dict)
    stages: dict[str, Relation] = field(default_factory=dict)


@dataclass
class Composer:
    """`table` names the table that holds a relation, or is None to have it computed in place."""

    table: Callable[[Relation], str | None]
    value: Callable[[Value], object]
    in_batches: bool = False
    placeholder: Callable[[str, object], str] = lambda name, value: f"${name}"
    staged: Mapping[str, str] = field(default_factory=dict)  # tables, by recipe
    _statement: Statement = field(default_factory=Statement)
    _ctes: dict[tuple[str, bool], tuple[str, str]] = field(default_factory=dict)

    def statement(self, relation: Relation) -> Statement:
        """The query that computes `relation`, whether or not a table holds it."""
        if relation.kind in ("given", "cut", "hint"):
            body = f"select * from {self._name(relation, False)}"
        else:
            body = self._body(relation, False)
        ctes = ",\n".join(definition for _, definition in self._ctes.values())
        if ctes and body.startswith("with "):
            body = f"with {ctes},\n{body.removeprefix('with ')}"
        elif ctes:
            body = f"with {ctes}\n{body}"
        self._statement.text = body
        return self._statement

    def _name(self, relation: Relation, is_cut: bool) -> str:
        if relation.kind == "staged":
            self._statement.stages[relation.recipe] = relation
            return self.staged.get(relation.recipe) or self._name(
                relation.arguments["entries"], is_cut
            )
        if relation.kind in ("cut", "hint") and not self.in_batches:
            return self._name(relation.arguments["entries"], is_cut)
        if relation.kind == "given":
            return relation.query.text
        if relation.kind == "kept" and (table := self.table(relation)):
            if not is_cut:
                self._statement.scanned[table] = relation
            return table
        key = (relation.recipe, relation.kind in ("once", "kept"))
        if key not in self._ctes:
            body = self._body(relation, is_cut)
            name = f"{relation.name}_{len(self._ctes)}"
            how = "materialized" if key[1] else "not materialized"
            self._ctes[key] = name, f"{name} as {how} (\n{body}\n)"
        return self._ctes[key][0]

    def _body(self, relation: Relation, is_cut: bool) -> str:
        if self.in_batches and relation.shortcut:
            relation = relation.shortcut(self._evaluated) or relation
        is_cut = is_cut or relation.kind == "cut"
        arguments, bound = relation.arguments, dict[str, object]()
        names = {name: self._name(arguments[name], is_cut) for name in relation.query.inputs}

        def replaced(match: re.Match[str]) -> str:
            keyword, table, alias, parameter = match.groups()
            if parameter is None:
                found = names.get(table)
                return f"{keyword} {found}{alias or f' as {table}'}" if found else match[0]
            if relation.kind == "cut":  # each batch sets its bounds
                return match[0]
            argument = arguments[parameter]
            if isinstance(argument, Text):
                return argument.sql
            bound[parameter] = self._evaluated(argument)
            return self._bound(parameter, bound[parameter])

        # One pass, so that nothing which is put in is read again.
        body = _NAMED.sub(replaced, relation.query.text)
        if relation.query.file:
            self._statement.steps.append((relation.query.file, bound))
        return body

    def _evaluated(self, argument: object) -> object:
        return self.value(argument) if isinstance(argument, Value) else argument

    def _bound(self, name: str, value: object) -> str:
        parameters = self._statement.parameters
        free = next(n for n in _names(name) if repr(parameters.get(n, value)) == repr(value))
        parameters[free] = value
        return self.placeholder(free, value)


_NAMED = re.compile(f"{TABLE.pattern}|{PARAMETER.pattern}")


def _names(name: str) -> Iterator[str]:
    """Two steps may give one parameter different values."""
    yield name
    yield from (f"{name}_{number}" for number in range(2, 10**6))
