"""The tables of published.sql and recorded.sql, and what the names of their columns say."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cache

from cfsql.serving.pool import NO_FORK
from cfsql.serving.target import sql

PREVIOUS = "previous_"  # the prefix of the publication that a rollback would serve
SPARE = "spare_"  # in SQLite, the prefix of a publication that is being written or dropped
SCRATCH_TABLES = ("user_numbers", "item_numbers")  # which a draft may have beside the published
# The recorded tables that have a user_id, each with its column of times.
NAMING = {
    "events": "time",
    "impressions": "time",
    "merges": "merged_at",
    "assignments": "assigned_at",
    "shown": "shown_at",
}


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    nullable: frozenset[str]
    key: tuple[str, ...]

    @property
    def is_shared(self) -> bool:
        """Whether all placements read the same rows."""
        return self.columns[0] != "placement_no"

    @property
    def item_columns(self) -> list[str]:
        return [one for one in self.columns if one == "item_no" or one.endswith("_item_no")]


def statements(file: str) -> list[str]:
    return [one.strip() for one in sql(file).split(";") if one.strip()]


def subject(statement: str) -> str:
    """The table that a statement creates or indexes."""
    return str(re.findall(r"^create (?:table|.*?index \w+ on) (\w+)", statement)[0])


@cache
def published() -> dict[str, Table]:
    """The published tables by name, in the order of their file."""
    with NO_FORK, closing(sqlite3.connect(":memory:")) as parser:
        parser.executescript(sql("published"))
        return {name: _table(parser, name) for name in map(subject, statements("published"))}


def _table(parser: sqlite3.Connection, name: str) -> Table:
    columns = parser.execute('select name, "notnull", pk from pragma_table_info(?)', [name])
    about = {column: (is_required, place) for column, is_required, place in columns}
    return Table(
        name,
        tuple(about),
        nullable=frozenset(column for column in about if not any(about[column])),
        key=tuple(sorted((one for one in about if about[one][1]), key=lambda one: about[one][1])),
    )


def meanings() -> str:
    """meanings.sql as a subquery, for those who read only its column `meaning`."""
    return sql("../meanings").removesuffix(";").replace("$has_sales", "false")
