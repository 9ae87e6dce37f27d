"""The catalogue: a file's own columns, typed. Their names are data, so this SQL is built here."""

from collections.abc import Iterable
from dataclasses import dataclass

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.reader import Reader
from cfsql.ingest.records import Batch
from cfsql.ingest.tally import Tally
from cfsql.store.tables import Store

_WORDS = {"BIGINT": "number", "DOUBLE": "number", "VARCHAR": "text", "VARCHAR[]": "list"}
_NUMBERS = ("BIGINT", "DOUBLE")
_WIDER = {("BIGINT", "DOUBLE"), ("INTEGER", "BIGINT"), ("INTEGER", "DOUBLE"), ("DATE", "TIMESTAMP")}


@dataclass(frozen=True)
class Column:
    name: str
    source: str  # its name in cf.attributes
    type: str | None  # None where it has no values
    is_text: bool  # whether it is yet to be cast
    decimal_mark: str = ""
    obstacle: str | None = None  # a value that keeps a column of numbers text

    def value(self, kind: str | None = None) -> str:
        """Its values in cf.attributes, as this type or its own."""
        kind, cell = kind or self.type or "VARCHAR", self.source
        if self.is_text and kind != "VARCHAR":
            number = f"as_amount({cell}, '{self.decimal_mark}')"
            cell = {
                **({"BIGINT": number, "DOUBLE": number} if self.type in _NUMBERS else {}),
                "TIMESTAMP": f"cast({cell} as timestamptz)",
                "VARCHAR[]": f"json_extract_string({cell}, '$[*]')",
            }.get(kind, cell)
            cell = f"case when not is_missing({self.source}) then {cell} end"
        return f"cast({cell} as {kind})"


@dataclass(frozen=True)
class Catalogue:
    """What is waiting in cf.attributes."""

    label: str
    columns: list[Column]
    notes: list[str]

    @classmethod
    def of(cls, reader: Reader, tally: Tally) -> "Catalogue":
        engine, (batch, *others) = reader.engine, tally.batches
        if others:
            raise DataError(
                f"{others[0].label} has other columns than {batch.label}. "
                "Load them one by one, the later ones with --append."
            )
        engine.run("ingest/merge/item_rows", rows=tally.table)
        names = _names(batch)
        cells = [
            f"{f'record[{at}]' if at in batch.typed else f'tidy(record[{at}])'} as c{at}"
            for at in names
        ]
        engine.connection.execute(
            f"create or replace table cf.attributes as select {', '.join(['item_id', *cells])} "
            "from cf.item_rows"
        )
        columns = _columns(engine, batch, names)
        items = engine.value("select count(*) from cf.attributes")
        shown = ", ".join(
            f"{one.name} ({_WORDS.get(one.type or 'VARCHAR', str(one.type).lower())})"
            for one in columns[:30]
        )
        notes = [f"Read {counted(items, 'item')} for the catalogue{shown and f', with {shown}'}."]
        notes += [
            f"The catalogue's {column.name} is text, as it has {column.obstacle[:40]!r}."
            for column in columns
            if column.obstacle
        ]
        if tally.good > items:
            rule = " with its most frequent title" if "title" in batch.positions else ""
            notes.append(
                f"Left out {counted(tally.good - items, 'row')} of the catalogue that repeat an "
                f"item; its last row{rule} counts."
            )
        return cls(batch.label, columns, notes)

    def write(self, store: Store, append: bool) -> None:
        store.check_ours("catalogue")
        execute = store.engine.connection.execute
        if append and store.catalogue():
            self._update(store.engine)
        else:
            values = _joined(f"{one.value()} as {_quoted(one.name)}" for one in self.columns)
            execute(
                f"create or replace table store.catalogue as select {values} from cf.attributes"
            )
            execute("comment on table store.catalogue is 'What is known of each item, a row each'")
            execute("comment on column store.catalogue.item_id is 'The item, as in ratings'")
        for column in self.columns:
            name = _quoted(column.name)
            execute(f"comment on column store.catalogue.{name} is 'From the catalogue''s file'")
        store.claim("catalogue")

    def _update(self, engine: DuckDBEngine) -> None:
        """Changes the file's columns of the file's items, and leaves all else."""
        kinds = [self._make_room(engine, column) for column in self.columns]
        names = [_quoted(column.name) for column in self.columns]
        values = _joined(
            f"{column.value(kind)} as {name}"
            for column, kind, name in zip(self.columns, kinds, names, strict=True)
        )
        changes = ", ".join(f"{name} = new.{name}" for name in names)
        try:
            engine.connection.execute(
                f"merge into store.catalogue as old using (select {values} from cf.attributes) "
                "as new on old.item_id = new.item_id "
                f"{changes and f'when matched then update set {changes}'} "
                "when not matched then insert by name"
            )
        except (duckdb.ConversionException, duckdb.InvalidInputException) as error:
            raise DataError(
                f"{self.label} does not fit the types of the stored catalogue. Mend the value, or "
                f"load the whole catalogue without --append. {str(error).splitlines()[0]}"
            ) from error

    def _make_room(self, engine: DuckDBEngine, column: Column) -> str:
        """Returns the type that the stored column has afterwards."""
        table, name = engine.connection.table("store.catalogue"), _quoted(column.name)
        types = dict(zip(map(str.lower, table.columns), map(str, table.types), strict=True))
        old, new = types.get(column.name.lower()), column.type or "VARCHAR"
        if old is None:
            engine.connection.execute(f"alter table store.catalogue add column {name} {new}")
            return new
        is_empty = not engine.value(f"select count({name}) from store.catalogue")
        if column.type and old != new and (is_empty or (old, new) in _WIDER):
            engine.connection.execute(f"alter table store.catalogue alter {name} type {new}")
            return new
        return old


def _names(batch: Batch) -> dict[int, str]:
    """The stored name of each column but the item's. DuckDB tells no names apart by case."""
    found: dict[int, str] = {}
    taken = {"item_id"}
    layout = batch.parts[0].layout
    is_movielens = layout and layout.dialect.delimiter == "::" and len(batch.names) == 3
    for at, given in enumerate(batch.names, 1):
        if at == batch.positions["item"]:
            continue
        unnamed = "genres" if is_movielens and at == 3 else f"column_{at}"
        name = given.strip() or ("title" if at == batch.positions.get("title") else unnamed)
        while name.lower() in taken:
            name += f"_{at}"
        taken.add(name.lower())
        found[at] = name
    return found


def _columns(engine: DuckDBEngine, batch: Batch, names: dict[int, str]) -> list[Column]:
    """Without those that have neither a name nor a value."""
    table, layout = engine.connection.table("cf.attributes"), batch.parts[0].layout
    given = dict(zip(table.columns, map(str, table.types), strict=True))
    found = {}
    if texts := [f"c{at}" for at in names if at not in batch.typed]:
        # Between commas, "3,17" is more likely two tags than a price.
        decimal_comma = bool(layout and layout.dialect.delimiter != ",")
        rows = engine.rows("ingest/merge/column_types", texts=texts, decimal_comma=decimal_comma)
        found = {row["name"]: row for row in rows}
    columns = []
    for at, name in names.items():
        source, is_text = f"c{at}", at not in batch.typed
        if at == batch.positions.get("title"):
            columns.append(Column(name, source, "VARCHAR", is_text))
        elif row := found.get(source):
            columns.append(Column(name, source, row["type"], True, row["mark"], row["obstacle"]))
        elif batch.names[at - 1]:
            columns.append(Column(name, source, None if is_text else given[source], is_text))
    return columns


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _joined(values: Iterable[str]) -> str:
    return ", ".join(["item_id", *values])
