"""A file's own columns, with their types. Their names are data, so this SQL is built here."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.ingest.cells.spelling import date_formats, unclear
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.quoting import literal
from cfsql.ingest.sources.opened import TextTable

_NO_TYPE = '"NULL"'
# The types that a file for DuckDB 1.0 cannot hold, and what is stored in their place.
_TOO_NEW = {
    r"\bTIMESTAMPTZ_NS\b": "TIMESTAMP WITH TIME ZONE",
    _NO_TYPE: "VARCHAR",
    r"\bTIME_NS\b": "TIME",
    r"\b(VARIANT|BIGNUM|GEOMETRY(\('[^']*'\))?)": "VARCHAR",
}


@dataclass(frozen=True)
class Column:
    name: str
    place: int  # in the file, from 1
    type: str | None  # None where it has no values
    is_text: bool  # whether it is yet to be cast
    decimal_mark: str = ""
    date_formats: Sequence[str] = ()  # for dates that are not ISO

    @property
    def source(self) -> str:
        """The column's name in the table of cells."""
        return f"c{self.place}"

    def value(self, kind: str | None = None) -> str:
        """The column's values in the table of cells, as this type or its own."""
        kind = kind or self.type or "VARCHAR"
        if kind == "VARCHAR" and self._is_list:
            return f"array_to_string({self.value()}, '|')"
        if kind.endswith("[]") and self.type == "VARCHAR":
            return f"cast(as_list(cast({self.source} as varchar)) as {kind})"
        if kind == "VARCHAR" or not self.is_text:
            return f"cast({self.source} as {kind})"
        return f"cast(case when not is_missing({self.source}) then {self._parsed()} end as {kind})"

    @property
    def _is_list(self) -> bool:
        return (self.type or "").endswith("[]")

    def _parsed(self) -> str:
        if self.type in ("BIGINT", "DOUBLE"):
            return f"as_amount(without_currency({self.source}), {literal(self.decimal_mark)})"
        if self.date_formats:
            return f"strptime({self.source}, [{', '.join(map(literal, self.date_formats))}])"
        if self.type == "TIMESTAMP":
            return f"cast({self.source} as timestamptz)"
        return f"as_list({self.source})" if self._is_list else self.source


def names_of(table: TextTable, positions: Mapping[str, int], key: str = "") -> dict[int, str]:
    """By position, a name for each column but that of the role `key`.

    DuckDB tells no names apart by case, so one that comes again gets its position.
    """
    found: dict[int, str] = {}
    taken = {f"{key}_id"} if key else set()
    is_movielens = key == "item" and table.first.parameters.get("delimiter") == "::"
    for at, given in enumerate(table.names, 1):
        if at == positions.get(key):
            continue
        unnamed = "genres" if is_movielens and at == len(table.names) == 3 else f"column_{at}"
        name = given.strip() or ("title" if at == positions.get("title") else unnamed)
        while name.lower() in taken:
            name += f"_{at}"
        taken.add(name.lower())
        found[at] = name
    return found


def cells_of(table: TextTable, places: Collection[int]) -> str:
    """The select list that spreads the column `record` into c1, c2 and so on."""
    forms = {True: "record[{0}] as c{0}", False: "tidy(record[{0}]) as c{0}"}
    return ", ".join(forms[at in table.first.typed].format(at) for at in places)


def typed_columns(
    engine: DuckDBEngine,
    cells: str,
    roles: Roles,
    names: dict[int, str],
    as_text: Collection[int | None],
) -> list[Column]:
    """The columns of the table `cells`, without those that have neither a name nor a value.

    Text gets a type only if all its values have it, and never at the positions `as_text`.
    """
    engine.run("ingest/cells/type_macros")
    stored, table, found = engine.connection.table(cells), roles.table, {}
    given = dict(zip(stored.columns, map(str, stored.types), strict=True))
    if texts := [f"c{at}" for at in names if at not in table.first.typed and at not in as_text]:
        # Between commas, "3,17" is more likely two tags than a price.
        comma = table.first.parameters.get("delimiter", ",") != ","
        rows = engine.rows("ingest/cells/column_types", cells=cells, texts=texts, comma=comma)
        found = {row["name"]: row for row in rows}
    columns = []
    for at, name in names.items():
        source, is_text = f"c{at}", at not in table.first.typed
        if at in as_text:
            columns.append(Column(name, at, "VARCHAR", is_text))
        elif row := found.get(source):
            column = Column(name, at, row["type"], True, row["mark"])
            if row["type"] == "VARCHAR" and (example := row["like_a_date"]):
                column = _dated(engine, cells, column, example, roles.reading.time_format)
            columns.append(column)
        elif table.names[at - 1]:
            is_empty = is_text or given[source] == _NO_TYPE
            columns.append(Column(name, at, None if is_empty else _old(given[source]), is_text))
    return columns


def _dated(
    engine: DuckDBEngine, cells: str, column: Column, example: str, time_format: str | None
) -> Column:
    """A column of dates, if just one way of writing them fits all its values."""
    fitting = []
    for formats in date_formats(example, time_format):
        [fit] = engine.rows(
            "ingest/cells/date_fit", cells=cells, name=column.source, formats=formats
        )
        if fit["type"]:
            fitting.append(replace(column, type=fit["type"], date_formats=formats))
    if fitting[1:]:
        engine.reporter.note(f"Warning: {column.name} is text, since {unclear(example)}")
    return fitting[0] if len(fitting) == 1 else column


def _old(kind: str) -> str:
    for pattern, older in _TOO_NEW.items():
        kind = re.sub(pattern, older, kind)
    return kind
