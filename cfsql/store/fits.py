"""Fitted models: each is its settings and its own tables, stored and replaced whole."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from cfsql.engine.plan import Relation, column
from cfsql.errors import DatabaseError
from cfsql.store.fingerprints import Fingerprints
from cfsql.store.tables import Store

_MACROS = {
    "recommend": "The n best items for a user, as of the last fit itemcf",
    "recommend_for": "The n best items for someone with a list of items, as of the last fit itemcf",
    "similar_items": "The n items most like an item, as of the last fit itemcf",
}
_PRESENT = (
    "select list(concat('cfsql_fit.', table_name)) from duckdb_tables() "
    "where database_name = 'store' and schema_name = 'cfsql_fit'"
)
EXPORTS = ("item_neighbours", "user_neighbours")


@dataclass(frozen=True)
class Learned:
    """A table that `fit` has computed."""

    relation: Relation
    working_table: str


@dataclass(frozen=True)
class Export:
    """One part's neighbours by id, for the user's own queries."""

    name: str  # one of EXPORTS
    rows: Learned
    size: int
    k: int
    weighting: Mapping[str, Any]


@dataclass(frozen=True)
class Fit:
    name: str
    settings: Mapping[str, Any]
    tables: Mapping[str, Learned]  # by `stored_name`
    exports: Sequence[Export]
    macros: Mapping[str, str]  # a signature, and its query


@dataclass(frozen=True)
class Fitted:
    """What is known of a stored fit. Format 2 kept neither its settings nor its time."""

    settings: Mapping[str, Any] | None
    fitted_at: datetime | None
    is_current: bool


def stored_name(fit: str, table: str) -> str:
    return f"cfsql_fit.{fit}__{table}"


def quoted(stored: str) -> str:
    schema, _, table = stored.partition(".")
    return f"{schema}.{column(table).sql}"


class Fits:
    """For one command. Under `fitted`, the file has an entry for each fit, with:

    model, fitted_at: its settings, and when it was stored
    tables: the name of each of its tables, with the fingerprints of the data that it came from
    recipes: the table that holds each recipe. A release whose SQL differs finds none of them
    macros: the names of those that read its tables
    """

    def __init__(self, store: Store) -> None:
        self.store, self.engine = store, store.engine
        self._data = Fingerprints(store)
        self._entries: dict[str, Any] | None = None
        self._lost: set[str] = set()  # tables that were dropped by hand

    def _fitted(self) -> dict[str, Any]:
        if self._entries is None:
            self._entries = self.store.get("fitted") or {}
            if not self._data.trust_seal() and self._entries:
                self._lost = _tables_of(self._entries) - set(self.engine.value(_PRESENT) or ())
        return self._entries

    def table(self, relation: Relation) -> str | None:
        """A stored table with the rows that this relation would give now."""
        for entry in self._fitted().values():
            name = entry.get("recipes", {}).get(relation.recipe)
            if name and self._is_current(entry, name):
                return f"store.{quoted(name)}"
        return None

    def has_all(self, name: str, relations: Iterable[Relation]) -> bool:
        """Whether the fit has a table for each of these, as this release's SQL would make it."""
        return all(one.recipe in self._fitted()[name].get("recipes", ()) for one in relations)

    def _is_current(self, entry: Mapping[str, Any], table: str) -> bool:
        return table not in self._lost and self._data.match(entry["tables"][table])

    def settings(self) -> dict[str, Any]:
        """Of each fit that has them, by its name. This reads no data."""
        entries = self.store.get("fitted") or {}
        return {name: entry["model"] for name, entry in entries.items() if "model" in entry}

    def models(self) -> dict[str, Fitted]:
        return {
            name: Fitted(
                entry.get("model"),
                entry.get("fitted_at") and datetime.fromisoformat(entry["fitted_at"]),
                {self._is_current(entry, table) for table in entry["tables"]} == {True},
            )
            for name, entry in self._fitted().items()
        }

    def export(self, table: str) -> dict[str, Any] | None:
        """The options of item_neighbours or user_neighbours, if the table is up to date."""
        self._fitted()
        entry = self.store.get(table)
        if not entry or len(self.store.columns(table)) < 4:
            return None
        if not self._data.match(_origins(entry)) or entry["rows"] != self.store.count(table):
            return None
        return {"k": entry["k"], **entry["weighting"]}

    def tables_of_users(self) -> dict[str, str]:
        """The fit of each table that has, as `id`, the users from whom it has learned."""
        names = {stored_name(name, "users"): name for name in self._fitted()}
        readable = _tables_of(self._fitted()) - self._lost
        return {f"store.{quoted(one)}": name for one, name in names.items() if one in readable}

    def knowing(self, users: str) -> list[str]:
        """The fits that have learned from any user_id in this table. Those of format 2 may have."""
        query = "select count(*) from {} where id in (select user_id from {})"
        tables = self.tables_of_users()
        clean = {tables[one] for one in tables if not self.engine.value(query.format(one, users))}
        return [name for name in self._fitted() if name not in clean]

    def drop(self, names: Iterable[str]) -> None:
        """Inside a write: these fits' tables and macros, and outdated EXPORTS. Settings stay."""
        entries = self.store.get("fitted") or {}
        for name in names:
            entry = entries.pop(name)
            for macro in _MACROS.keys() & entry["macros"]:
                self.engine.connection.execute(f"drop macro table if exists store.main.{macro}")
            if "model" in entry:
                entries[name] = entry | {"tables": {}, "recipes": {}, "macros": []}
        self._drop_tables(keeping=_tables_of(entries))
        self.store.set("fitted", entries or None)
        self.drop_stale()

    def save(self, fit: Fit) -> int:
        """Takes the write lock. Returns how many rows the model's own tables have."""
        made = {name: self._data.of(one.relation.origins) for name, one in fit.tables.items()}
        stamp = self.store.file.stamp()
        with self.store.file.writing(), self.store.writing():
            if self.store.file.stamp() != stamp:
                self._data = Fingerprints(self.store)
                if not all(map(self._data.match, made.values())):
                    raise DatabaseError(
                        "The data changed while fit was running, so nothing was stored. "
                        "Run it again."
                    )
            entries = self.store.get("fitted") or {}
            before = entries.pop(fit.name, {})
            self._drop_tables(keeping=_tables_of(entries))
            self._create_tables(fit)
            for export in fit.exports:
                self._export(export, fit.name)
            entries[fit.name] = {
                "model": fit.settings,
                "fitted_at": datetime.now(UTC).isoformat(timespec="seconds"),
                "tables": made,
                "recipes": {one.relation.recipe: name for name, one in fit.tables.items()},
                "macros": self._create_macros(fit.macros, before.get("macros", ())),
            }
            self.store.set("fitted", entries)
            self._entries = None
            self.seal()
            return sum(self.store.count(quoted(name)) for name in made)

    def _drop_tables(self, keeping: set[str]) -> None:
        for name in set(self.engine.value(_PRESENT) or ()) - keeping:
            self.engine.connection.execute(f"drop table store.{quoted(name)}")

    def _create_tables(self, fit: Fit) -> None:
        execute = self.engine.connection.execute
        execute("create schema if not exists store.cfsql_fit")
        for name, learned in fit.tables.items():
            execute(f"create table store.{quoted(name)} as from {learned.working_table}")

    def _export(self, export: Export, fit: str) -> None:
        self.store.check_ours(export.name)
        self.engine.run(f"store/{export.name}", rows=export.rows.working_table)
        # A plain log's plan reads only the pairs, and is another once any event has a meaning.
        origins = self._data.of(export.rows.relation.origins | {"kinds", "sorts"})
        facts = {"k": export.k, "weighting": export.weighting, "rows": export.size}
        self.store.set(export.name, facts | {"origins": origins, "fit": fit})

    def _create_macros(self, macros: Mapping[str, str], ours: Iterable[str]) -> list[str]:
        """A macro of the user's own keeps its name."""
        query = "select list(function_name) from duckdb_functions() where database_name = 'store'"
        taken = set((macros and self.engine.value(query)) or ()) - set(ours)
        made = []
        for signature, text in macros.items():
            if (name := signature.partition("(")[0]) in taken:
                self.engine.reporter.note(f"Left your own macro {name} as it is.")
                continue
            self.engine.connection.execute(
                f"create or replace macro store.main.{signature} as table {text};"
                f"comment on macro table store.main.{name} is '{_MACROS[name]}'"
            )
            made.append(name)
        return made

    def drop_stale(self, changed: Collection[str] | None = None) -> list[str]:
        """Inside a load: drops the outdated EXPORTS, and names them. Fits stay, for the macros.

        A caller that knows which origins have `changed` spares a scan of the data.
        """
        self.store.set("seal", None)
        self._data, self._entries, dropped = Fingerprints(self.store), None, []
        for table in (table for table in EXPORTS if self.store.get(table)):
            if changed is None:
                is_stale = not self.export(table)
            else:
                origins = _origins(self.store.get(table))
                is_stale = not origins.keys().isdisjoint(changed) or (
                    "events" in changed and not self._data.match({"sorts": origins.get("sorts")})
                )
            if is_stale:
                self.engine.connection.execute(f"drop table if exists store.{table}")
                self.store.set(table, None)
                dropped.append(table.replace("_", " "))
        if changed is None:
            self.models()
            self.seal()
        return dropped

    def seal(self) -> None:
        """Inside a write: spares readers the fingerprints, and the check that no table is lost."""
        present = set(self.engine.value(_PRESENT) or ())
        if _tables_of(self.store.get("fitted") or {}) <= present:
            self._data.seal()


def _tables_of(entries: Mapping[str, Any]) -> set[str]:
    return {table for entry in entries.values() for table in entry["tables"]}


def _origins(export: Mapping[str, Any]) -> dict[str, str]:
    return export.get("origins") or {"pairs": export["ratings"]}  # format 1 has only the latter
