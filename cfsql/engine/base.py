"""What runs a plan. This is the one place that decides which query comes when."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from cfsql.engine import sqlfiles
from cfsql.engine.compose import Composer, Statement
from cfsql.engine.plan import Relation, Value
from cfsql.engine.reporter import Reporter
from cfsql.engine.sqlfiles import Query

Row = dict[str, Any]


class Backend(ABC):
    """Computes each kept relation when it is first read, and not again."""

    def __init__(
        self, reporter: Reporter, stored: Callable[[Relation], str | None] = lambda _: None
    ) -> None:
        """`stored` names the table in which `fit` has left a relation, if it still holds."""
        self.reporter = reporter
        self._stored = stored
        self._tables: dict[str, str] = {}
        self._values: dict[str, Row] = {}
        self._serials = count(1)

    @abstractmethod
    def _create(self, name: str, relation: Relation) -> str:
        """Computes a relation into a new table, and returns how a query names that."""

    @abstractmethod
    def _fetch(self, statement: Statement) -> list[Row]: ...

    @abstractmethod
    def _drop(self, table: str) -> None: ...

    def has(self, relation: Relation) -> bool:
        return relation.recipe in self._tables or self.is_stored(relation)

    def is_stored(self, relation: Relation) -> bool:
        return self._stored(relation) is not None

    def table(self, relation: Relation) -> str:
        """The name of a table that holds the relation."""
        if relation.recipe not in self._tables:
            if stored := self._stored(relation):
                return stored
            if relation.job:
                relation.job.announce()
            name = f"{relation.name}_{next(self._serials)}"
            self._tables[relation.recipe] = self._create(name, relation)
        return self._tables[relation.recipe]

    def rows(self, relation: Relation) -> list[Row]:
        """The rows of a small relation."""
        with self.timed(statement := self.reading(relation)):
            return self._fetch(statement)

    def value(self, value: Value) -> Any:
        relation = value.relation
        if relation.recipe not in self._values:
            statement = self.reading(relation) if self.has(relation) else self.computing(relation)
            with self.timed(statement):
                [self._values[relation.recipe]] = self._fetch(statement)
        return self._values[relation.recipe][value.column]

    def reading(self, relation: Relation) -> Statement:
        """A query for the relation's rows. The tables that it reads now exist."""
        if relation.kind == "kept":
            return Statement(f"select * from {self.table(relation)}")
        return self.computing(relation)

    def computing(self, relation: Relation, in_batches: bool = False) -> Statement:
        return Composer(self.table, self.value, in_batches).statement(relation)

    def advance(self, state: Relation, earlier: Relation) -> Relation:
        """For loops: computes the next round's table, and frees the one that it was made from.

        The result names that table and leads back to no other, so no plan grows with the rounds.
        """
        table = self.table(state := state.kept())
        self.free(earlier)
        return replace(state, query=Query(f"select * from {table}"), arguments={})

    def free(self, relation: Relation) -> None:
        if table := self._tables.pop(relation.recipe, None):
            self._drop(table)

    def release(self, keeping: Iterable[Relation]) -> None:
        """Frees every table but those that `keeping` would read. Any can be computed again."""
        needed, waiting = set[str](), list(keeping)
        visited = set[Relation]()
        while waiting:
            if (relation := waiting.pop()) not in visited:
                visited.add(relation)
                if relation.kind == "kept" and relation.recipe in self._tables:
                    needed.add(relation.recipe)
                else:
                    waiting += relation.inputs()
        for recipe in self._tables.keys() - needed:
            self._drop(self._tables.pop(recipe))

    @contextmanager
    def timed(self, statement: Statement) -> Iterator[None]:
        """Tells --show-sql of the files in a query. The last one carries the time."""
        started = time.perf_counter()
        yield
        for at, (file, parameters) in enumerate(statement.steps, 1):
            seconds = time.perf_counter() - started if at == len(statement.steps) else 0.0
            self.reporter.sql(file, sqlfiles.read(file), parameters, seconds)
