"""The SQL expressions that users give as options: --where, --boost and --learn-from."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import duckdb

from cfsql.engine.plan import Text
from cfsql.errors import DatabaseError, DataError, UsageError

_USAGES = {
    "--where": 'one SQL condition, such as "stock > 0 and price < 20"',
    "--boost": "one SQL expression, such as \"if(brand = 'Birch', 2, 1)\"",
    "--learn-from": "one SQL condition, such as \"country = 'France' and days_ago < 90\"",
}
_CLOCK = re.compile(r"now|today|ago|age|.*(current_|local|transaction_)(date|time|timestamp)")


@dataclass(frozen=True)
class Expression:
    text: Text
    names: frozenset[str]  # of its columns and tables, in lower case
    functions: frozenset[str]

    @property
    def reads_clock(self) -> bool:
        # A bare current_date is parsed as a column, and people may have a column called age.
        return any(map(_CLOCK.fullmatch, self.functions | (self.names - {"age", "today"})))

    @cached_property
    def macros(self) -> list[str]:
        """The functions that are not DuckDB's own."""
        query = "select distinct lower(function_name) from duckdb_functions()"
        with duckdb.connect() as fresh:
            own = {name for (name,) in fresh.execute(query).fetchall()} if self.functions else ()
        return sorted(self.functions.difference(own, ["if"]))


@lru_cache(64)
def parsed(option: str, text: str) -> Expression:
    """One expression, written anew from its parse. With no subquery it reads one row."""
    usage = f"{option} takes {_USAGES[option]}."
    if not text.strip():
        raise UsageError(usage)
    try:
        written = str(duckdb.SQLExpression(f"({text}\n)"))
    except duckdb.Error as error:
        raise UsageError(f"{usage} {str(error).splitlines()[0]}") from error
    with duckdb.connect() as parser:
        [(tree,)] = parser.execute("select json_serialize_sql(?)", [f"select {written}"]).fetchall()
    names, functions = set[str](), set[str]()

    def note(node: dict[str, Any]) -> None:
        if node.get("class") == "SUBQUERY":
            raise UsageError(f"{option} looks at one row at a time, and cannot hold a query.")
        names.update(map(str.lower, node.get("column_names", ())))
        if "function_name" in node:
            functions.add(node["function_name"].lower())

    json.loads(tree, object_hook=note)
    return Expression(Text(f"({written})"), frozenset(names), frozenset(functions))


@contextmanager
def fitting(option: str, data: str, columns: str) -> Iterator[None]:
    """Words the failure of a query that holds the expression."""
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError, DatabaseError) as error:
        reason = str(error).splitlines()[0].split("Error: ")[-1].rstrip(".!")
        advice = "Text goes in single quotes."
        if re.search(r"Cannot compare values of type VARCHAR|convert string|\(VARCHAR", reason):
            advice = (
                "To use a column of text as a number, cast it, as in "
                "try_cast(regexp_replace(price, '[^0-9.-]', '', 'g') as double)."
            )
        raise DataError(f"{option} does not fit {data}. {reason}. {columns} {advice}") from error
