"""The Spark back end: a DataFrame for each step of a plan, and everything in one batch."""

from pyspark.sql import DataFrame

from cfsql.engine import sqlfiles
from cfsql.engine.base import Backend, Row
from cfsql.engine.batched import BatchedBackend
from cfsql.engine.compose import Statement
from cfsql.engine.plan import Relation, Text, Value, given
from cfsql.engine.spark.dialect import type_of
from cfsql.engine.spark.engine import SparkEngine
from cfsql.engine.spark.session import explaining


class SparkBackend(Backend):
    """For one command. A step that reads nothing of the cluster's runs on `local`, and is sent."""

    def __init__(self, engine: SparkEngine, local: BatchedBackend) -> None:
        super().__init__(local.reporter)
        self.engine, self.local = engine, local
        self._remote: set[str] = set()  # the origins that are on the cluster
        self._sent: dict[str, DataFrame] = {}

    def given(self, frame: DataFrame) -> Relation:
        view = self.engine.view(frame)
        self._remote.add(view)
        return given(view, origin=view)

    def rows(self, relation: Relation) -> list[Row]:
        return self.local.rows(relation) if self._is_local(relation) else super().rows(relation)

    def value(self, value: Value) -> object:
        return self.local.value(value) if self._is_local(value.relation) else super().value(value)

    def computing(self, relation: Relation, in_batches: bool = False) -> Statement:
        statement = Statement()
        statement.text = f"select * from {self.engine.view(self._computed(relation, statement))}"
        return statement

    def _is_local(self, relation: Relation) -> bool:
        return self._remote.isdisjoint(relation.origins)

    def _input(self, relation: Relation, statement: Statement) -> DataFrame:
        if relation.kind in ("kept", "once") and not self._is_local(relation):
            return self.engine.session.table(self.table(relation))
        return self._computed(relation, statement)

    def _computed(self, relation: Relation, statement: Statement) -> DataFrame:
        if relation.kind in ("cut", "hint"):
            return self._input(relation.arguments["entries"], statement)
        if self._is_local(relation):
            return self._send(relation)
        if relation.kind == "given":
            return self.engine.session.table(relation.query.text)
        frames, values, texts = {}, {}, {}
        for name, argument in relation.arguments.items():
            if isinstance(argument, Relation):
                frames[name] = self._input(argument, statement)
            elif isinstance(argument, Text):
                texts[name] = argument.sql
            else:
                values[name] = self.value(argument) if isinstance(argument, Value) else argument
        text = sqlfiles.PARAMETER.sub(lambda name: texts.get(name[1], name[0]), relation.query.text)
        if relation.query.file:
            statement.steps.append((relation.query.file, values))
        name = relation.query.file or relation.name
        return self.engine.query(name, text, relation.query.is_ordered, **frames, **values)

    def _send(self, relation: Relation) -> DataFrame:
        if relation.recipe not in self._sent:
            table = self.local.answer(relation).relation
            types = zip(table.columns, table.types, strict=True)
            columns = ", ".join(f"`{name}` {type_of(str(kind))}" for name, kind in types)
            rows = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]
            self._sent[relation.recipe] = self.engine.sent(rows, columns)
        return self._sent[relation.recipe]

    def _create(self, name: str, relation: Relation) -> str:
        # A checkpoint stays on the executors, and cuts a plan that would grow with every step.
        with self.timed(statement := self.computing(relation)), explaining(relation.name):
            return self.engine.view(self.engine.session.sql(statement.text).localCheckpoint())

    def _fetch(self, statement: Statement) -> list[Row]:
        return [row.asDict() for row in self.engine.session.sql(statement.text).collect()]

    def _drop(self, table: str) -> None:
        self.engine.session.catalog.dropTempView(table)
