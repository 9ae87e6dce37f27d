"""The format of the database, and the tables that are stored in it."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.errors import DatabaseError, DataError
from cfsql.store import draft
from cfsql.store.file import SHOWN_TABLES, DatabaseFile
from cfsql.store.kinds import corrected_kinds

FORMAT_VERSION = 4

# The columns that cfsql counts on. Users may add others.
_TABLES = {
    "ratings": {
        "user_id": "varchar",
        "item_id": "varchar",
        "rating": "double",
        "rated_at": "timestamp",
    },
    "items": {"item_id": "varchar", "title": "varchar"},
}
_EVENT_TABLES = ("cfsql_details", "cfsql_events")  # since format 2
_TARGET_TABLES = ("cfsql_recorded", "cfsql_merges", "cfsql_erasures")  # since format 4
_LACKS_PAIR = (
    "user_id is not null and not exists "
    "(from store.ratings where user_id = kept.user_id and item_id = kept.item_id)"
)
_EVENTS = (
    "(select * exclude (is_latest), cast(is_latest as bigint) as position from store.cfsql_events)"
)
_EVENTS_OF_FORMAT_1 = (
    "(select user_id, item_id, rating, rated_at, cast(null as varchar) as basket_id, "
    "cast(null as varchar) as event, cast(null as double) as quantity, "
    "cast(1 as bigint) as position from store.ratings)"
)


class Store:
    def __init__(self, engine: DuckDBEngine, path: Path | None) -> None:
        self.engine = engine
        self.file = DatabaseFile(engine, path)
        self.path, self.name = path, self.file.name

    @contextmanager
    def opened(self, write: bool = False, create: bool = False) -> Iterator[None]:
        with self.file.opened(write, create, lambda: self._check_format(create)):
            yield

    def drafted(self) -> AbstractContextManager[None]:
        """Outside a command. The commands within change the file in one step, or not at all."""
        return draft.drafted(self.file, lambda: self.opened(create=True))

    def scrub(self) -> None:
        """Inside `drafted`, and outside a command: leaves no bytes of what was deleted."""
        draft.scrub(self.file, self.opened)

    def show_events(self) -> None:
        """Lets a query use `events` where the file lacks it, as in format 1. Writes nothing."""
        if not (self.columns("events") or self._damage("ratings")):
            events = f"select * exclude (position) from {self.events()}"
            self.engine.connection.execute(f"create or replace temp view events as {events}")

    @contextmanager
    def writing(self, sweep: bool = True) -> Iterator[None]:
        """The transaction of any write. An older format is migrated within it.

        `sweep` removes the details of pairs that were deleted from `ratings`. It reads all the
        data, so a write that leaves no such details behind may do without it.
        """
        with self.engine.transaction():
            if not self.columns("cfsql_meta"):
                self.create_schema()
            elif not self.is_current():
                self._migrate()
            if sweep:
                self._forget_deleted_pairs()
            yield
            if sweep:
                self._forget_deleted_pairs()

    def is_current(self) -> bool:
        """Whether the file has the latest format, with all the tables that events need."""
        is_whole = self._has(*_EVENT_TABLES, *_TARGET_TABLES) and not any(
            map(self._damage, _TABLES)
        )
        return is_whole and self.format_version() == FORMAT_VERSION

    def _forget_deleted_pairs(self) -> None:
        if self._damage("ratings"):
            return
        for table in filter(self.columns, ("cfsql_details", "cfsql_recorded")):
            orphans = f"from store.{table} as kept where {_LACKS_PAIR}"
            # Even a delete of nothing would bar the transaction from writing another database.
            if self.engine.value(f"select count(*) {orphans}"):
                self.engine.value(f"delete {orphans}")

    def _has(self, *tables: str) -> bool:
        query = (
            "select count(*) from information_schema.tables where table_catalog = 'store' "
            "and table_schema = 'main' and list_contains(?, table_name)"
        )
        return bool(self.engine.value(query, list(tables)) == len(tables))

    def events(self) -> str:
        """SQL text, for after `from`, that gives `events` in any format. Of a pair's events at
        the same time, the one that `ratings` holds has the higher `position`."""
        return _EVENTS if self._has(*_EVENT_TABLES) else _EVENTS_OF_FORMAT_1

    def kinds(self) -> dict[str, str]:
        """The meanings that `--kinds` has corrected, or a basket column that was a session."""
        if not self.columns("cfsql_meta"):
            return {}
        return corrected_kinds(self.get("kinds") or {}, self.get("baskets_are_sessions"))

    def catalogue(self) -> str | None:
        """The name of the catalogue, if one was loaded. A user's own table of that name is not."""
        return self._loaded("catalogue", "item_id")

    def people(self) -> str | None:
        """The name of the table of people, if one was loaded."""
        return self._loaded("people", "user_id")

    def _loaded(self, table: str, key: str) -> str | None:
        if self.get(table) is None or not (columns := self.columns(table)):
            return None
        if key not in columns:
            raise DatabaseError(
                f"The table {table} of {self.name} has lost its column {key}. Load it again, "
                f"with `cfsql load --{table} FILE`."
            )
        return f"store.{table}"

    def _check_format(self, create: bool) -> None:
        if self.columns("cfsql_meta")[:2] == ["name", "value"]:
            version = self.get("format_version")
        elif self.engine.value(SHOWN_TABLES):
            version = None
        elif create:
            return
        else:
            raise self._no_ratings()
        if not isinstance(version, int):
            raise DatabaseError(
                f"{self.name} is not a cfsql database, so it was left alone. "
                "Name another file with --db."
            )
        if version > FORMAT_VERSION:
            raise DatabaseError(
                f"{self.name} has format {version}, which is newer than this cfsql reads "
                f"({FORMAT_VERSION}). Upgrade cfsql."
            )

    def _no_ratings(self) -> DataError:
        return DataError(f"{self.name} has no ratings. Run `cfsql load FILE` first.")

    def check_ratings(self) -> None:
        if not self.columns("ratings") or not self.engine.value("select 1 from ratings limit 1"):
            raise self._no_ratings()
        self._check_whole()

    def _check_whole(self) -> None:
        if damage := next(filter(None, map(self._damage, _TABLES)), None):
            raise DatabaseError(damage)

    def _damage(self, table: str) -> str | None:
        """What was dropped by hand, and how to bring it back."""
        present = [name.lower() for name in self.columns(table)]
        lost = {name: kind for name, kind in _TABLES[table].items() if name not in present}
        if not lost:
            return None
        columns = [f"{name} {kind}" for name, kind in lost.items()]
        if present:
            what = f"{' and '.join(lost)} from its table {table}"
            remedy = "; ".join(f"alter table {table} add column {column}" for column in columns)
        else:
            what, remedy = f"its table {table}", f"create table {table} ({', '.join(columns)})"
        return (
            f'{self.name} has lost {what}. Bring that back with cfsql sql --write "{remedy}", '
            "and load the data again to fill it."
        )

    def columns(self, table: str) -> list[str]:
        """A table's columns; none if there is no such table."""
        try:
            return self.engine.connection.table(f"store.main.{table}").columns
        except duckdb.CatalogException:
            return []

    def create_schema(self, afresh: bool = False) -> None:
        """`afresh` forgets all events, and the ratings too unless they have users' own columns."""
        if afresh:
            self.engine.connection.execute("drop table if exists store.cfsql_details")
            if set(self.columns("ratings")) <= set(_TABLES["ratings"]):
                self.engine.connection.execute("drop table if exists store.ratings")
        for table in _TABLES:
            if self.columns(table) and (damage := self._damage(table)):
                raise DatabaseError(damage)
        self.engine.run("store/schema")
        self._migrate()

    def _migrate(self) -> None:
        """Format 1 lacks the views of events, and format 2 has one that can ignore a limit.

        Format 3 lacks the tables of targets, so events that came from one bear no mark.
        """
        if (self.get("format_version") or FORMAT_VERSION) < 4:
            self.set("has_unmarked_events", True)
        self.engine.run("store/from_targets")
        if not self._damage("ratings"):
            self.engine.run("store/events")
            if not self.columns("events"):
                self.engine.run("store/events_view")
        self.set("format_version", FORMAT_VERSION)

    def format_version(self) -> int:
        return int(self.get("format_version"))

    def get(self, name: str) -> Any:
        text = self.engine.value("select value from cfsql_meta where name = ?", name)
        return None if text is None else json.loads(text)

    def set(self, name: str, value: object) -> None:
        self.engine.value("delete from cfsql_meta where name = ?", name)
        if value is not None:
            self.engine.value("insert into cfsql_meta values (?, ?)", name, json.dumps(value))

    def remember_inputs(self, files: list[Path], replace: bool) -> None:
        before = [] if replace else self.get("inputs") or []
        self.set("inputs", sorted({*before, *(str(file.resolve()) for file in files)}))

    def protected_files(self) -> list[Path]:
        """The database, and the files that its ratings came from."""
        inputs = (self.get("inputs") or []) if self.columns("cfsql_meta") else []
        return [*map(Path, inputs), *([self.path] if self.path else [])]

    def check_ours(self, table: str) -> None:
        """Refuses to write to a table that the user made under one of our names."""
        if self.columns(table) and self.get(table) is None:
            raise DatabaseError(
                f"{self.name} has a table {table} that cfsql did not make. Rename it first: "
                f'cfsql sql --write "alter table {table} rename to my_{table}"'
            )

    def claim(self, table: str) -> None:
        """Notes that cfsql made this table."""
        self.set(table, {})

    def count(self, table: str) -> int:
        return int(self.engine.value("select count(*) from query_table(?)", f"store.{table}"))
