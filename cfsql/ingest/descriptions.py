"""The catalogue and the people: a row for each item or user, with a file's own columns."""

import re
from dataclasses import dataclass

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.columns import LIST, Column, cells_of, literal, names_of, quoted, typed_columns
from cfsql.ingest.records import Batch
from cfsql.ingest.tally import Tally
from cfsql.store.tables import Store

_TABLES = {"item": "catalogue", "user": "people"}
_WORDS = {"BIGINT": "number", "DOUBLE": "number", "VARCHAR": "text", LIST: "list"}
_ALWAYS_WIDER = {
    ("BIGINT", "DOUBLE"),
    ("INTEGER", "BIGINT"),
    ("INTEGER", "DOUBLE"),
    ("DATE", "TIMESTAMP"),
}
_NUMBER = r"(BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))"
_KINDRED = (_NUMBER, _NUMBER + r"\[\]", r"DATE|TIMESTAMP[\w ]*")  # types with a common wider one
_MOST_NAMED = 30


@dataclass(frozen=True)
class Descriptions:
    """Rows that wait in the working table `cells`, to be stored."""

    role: str  # what a row describes: an item or a user
    batch: Batch
    columns: list[Column]
    size: int
    repeats: int  # the rows that were left out, since another describes the same

    @property
    def table(self) -> str:
        return _TABLES[self.role]

    @property
    def cells(self) -> str:
        return _cells(self.role)

    @classmethod
    def of(
        cls, engine: DuckDBEngine, tally: Tally, role: str, time_format: str | None
    ) -> "Descriptions":
        batch, *others = tally.batches
        if others:
            raise DataError(
                f"{others[0].label} has other columns than {batch.label}. "
                "Load them one by one, the later ones with --append."
            )
        engine.run("ingest/merge/described_rows", rows=tally.table)
        names, cells = names_of(batch, role), _cells(role)
        spread = ", ".join(["id", *cells_of(batch, names)])
        engine.connection.execute(
            f"create or replace table {cells} as select {spread} from cf.described_rows"
        )
        title = [batch.positions.get("title")]
        columns = typed_columns(engine, cells, batch, names, title, time_format)
        size = engine.value(f"select count(*) from {cells}")
        return cls(role, batch, columns, size, tally.good - size)

    def notes(self) -> list[str]:
        place = "the catalogue" if self.role == "item" else "the table of people"
        shown = ", ".join(
            f"{one.name} ({_WORDS.get(one.type or 'VARCHAR', str(one.type).lower())})"
            for one in self.columns[:_MOST_NAMED]
        )
        notes = [f"Read {counted(self.size, self.role)} for {place}{shown and f', with {shown}'}."]
        if self.repeats:
            rule = " with its most frequent title" if "title" in self.batch.positions else ""
            one = "an item" if self.role == "item" else "a user"
            notes.append(
                f"Left out {counted(self.repeats, 'row')} of {place} that repeat {one}; "
                f"its last row{rule} counts."
            )
        return notes

    def write(self, store: Store, append: bool) -> None:
        store.check_ours(self.table)
        execute, table = store.engine.connection.execute, f"store.{self.table}"
        if append and (store.catalogue() if self.role == "item" else store.people()):
            self._update(store.engine)
        else:
            execute(f"create or replace table {table} as {self._rows([None] * len(self.columns))}")
            execute(f"comment on table {table} is 'What is known of each {self.role}, a row each'")
            execute(f"comment on column {table}.{self.role}_id is 'The {self.role}, as in ratings'")
        origin = literal(f"From the file of --{self.table}")
        for column in self.columns:
            execute(f"comment on column {table}.{quoted(column.name)} is {origin}")
        store.claim(self.table)

    def _rows(self, kinds: list[str | None]) -> str:
        """A query of the rows, with each column as this type or its own."""
        values = [
            f"{column.value(kind)} as {quoted(column.name)}"
            for column, kind in zip(self.columns, kinds, strict=True)
        ]
        return f"select {', '.join([f'id as {self.role}_id', *values])} from {self.cells}"

    def _update(self, engine: DuckDBEngine) -> None:
        """Changes the file's columns of the file's rows, and leaves all else."""
        names, key = [quoted(column.name) for column in self.columns], f"{self.role}_id"
        changes = ", ".join(f"{name} = new.{name}" for name in names)
        try:
            rows = self._rows([self._make_room(engine, column) for column in self.columns])
            engine.connection.execute(
                f"merge into store.{self.table} as old using ({rows}) as new "
                f"on old.{key} = new.{key} "
                f"{changes and f'when matched then update set {changes}'} "
                "when not matched then insert by name"
            )
        except (duckdb.ConversionException, duckdb.InvalidInputException) as error:
            raise DataError(
                f"{self.batch.label} does not fit the types of the stored {self.table}. Mend the "
                f"value, or load the whole file without --append. {str(error).splitlines()[0]}"
            ) from error

    def _make_room(self, engine: DuckDBEngine, column: Column) -> str:
        """Adds or widens the stored column. Returns the type that it has afterwards."""
        table, name = f"store.{self.table}", quoted(column.name)
        stored = engine.connection.table(table)
        types = dict(zip(map(str.lower, stored.columns), map(str, stored.types), strict=True))
        old, new = types.get(column.name.lower()), column.type or "VARCHAR"
        if old is None:
            engine.connection.execute(f"alter table {table} add column {name} {new}")
            return new
        if column.type is None or old == new:
            return old
        is_empty = not engine.value(f"select count({name}) from {table}")
        kind = new if is_empty or (old, new) in _ALWAYS_WIDER else self._wider(engine, column, old)
        if kind != old:
            engine.connection.execute(f"alter table {table} alter {name} type {kind}")
        return kind

    def _wider(self, engine: DuckDBEngine, column: Column, old: str) -> str:
        """The stored type if it keeps every new value as it is, and else one that holds both."""
        new = str(column.type)
        if not any(re.fullmatch(kin, old) and re.fullmatch(kin, new) for kin in _KINDRED):
            return old  # such as text for numbers, which `_update` casts or refuses
        common = engine.value(f"select typeof(coalesce(null::{old}, null::{new}))")
        # DuckDB's choice for a float and a long number is the float, which would round it.
        common = common.replace("FLOAT", "DOUBLE")
        value = column.value()
        changed = f"cast(try_cast({value} as {old}) as {common}) is distinct from {value}"
        return common if engine.value(f"select bool_or({changed}) from {self.cells}") else old


def _cells(role: str) -> str:
    return f"cf.{role}_cells"
