"""What `fit` has stored, and whether it still holds for the data as it is now."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cfsql.engine.base import Row
from cfsql.engine.plan import Relation, column, given
from cfsql.errors import DatabaseError
from cfsql.models.settings import Model, Part
from cfsql.store.tables import Store

_MACROS = {
    "recommend": "The n best items for a user, as of the last fit itemcf",
    "recommend_for": "The n best items for someone with a list of items, as of the last fit itemcf",
    "similar_items": "The n items most like an item, as of the last fit itemcf",
}
_LIVE_TABLES = (
    "select list(table_name) from duckdb_tables() "
    "where database_name = 'store' and schema_name = 'cfsql_fit'"
)


@dataclass(frozen=True)
class Export:
    """The rows for item_neighbours or user_neighbours."""

    part: Part
    table: str
    size: int
    origins: frozenset[str]

    def row(self) -> Row:
        return {"table": f"{self.part.name}_neighbours", "k": self.part.k, "rows": self.size}


@dataclass(frozen=True)
class Fit:
    model: Model
    tables: Mapping[Relation, str]  # and where each is now
    exports: Sequence[Export]
    macros: Mapping[str, str]  # a signature, and its query


def stored_name(relation: Relation) -> str:
    return f"cfsql_fit.{relation.name}_{relation.recipe}"


class Fits:
    """For one command. A table is stored under its recipe, with a fingerprint of each origin."""

    def __init__(self, store: Store) -> None:
        self.store, self.engine = store, store.engine
        self._fingerprints: dict[str, str | None] = {}
        self._tables: dict[str, dict[str, str]] | None = None

    def _stored(self) -> dict[str, dict[str, str]]:
        """Each table's name, with the fingerprints that it was made from."""
        if self._tables is None:
            fitted, seal = self.store.get("fitted") or {}, self.store.get("seal")
            tables = {name: made for fit in fitted.values() for name, made in fit["tables"].items()}
            if seal and self.store.file.is_sealed(seal["value"]):
                self._fingerprints |= seal["fingerprints"]
            elif tables:
                live = {f"cfsql_fit.{name}" for name in self.engine.value(_LIVE_TABLES) or ()}
                tables = {name: made for name, made in tables.items() if name in live}
            self._tables = tables
        return self._tables

    def table(self, relation: Relation) -> str | None:
        made = self._stored().get(name := stored_name(relation))
        return f"store.{name}" if made is not None and self._holds(made) else None

    def _holds(self, made: Mapping[str, str]) -> bool:
        return all(self._fingerprint(origin) == value for origin, value in made.items())

    def _fingerprints_of(self, origins: Iterable[str]) -> dict[str, Any]:
        return {origin: self._fingerprint(origin) for origin in sorted(origins)}

    def _fingerprint(self, origin: str) -> str | None:
        """Changes whenever the rows do, in any order. A DuckDB release with another hash() makes
        what is stored look stale, which costs time and never a wrong answer."""
        if origin not in self._fingerprints:
            table, columns = self._origin(origin)
            query = f"select concat(count(*), ':', sum(hash(hash({columns})))) from {table}"
            self._fingerprints[origin] = table and self.engine.value(query)
        return self._fingerprints[origin]

    def _origin(self, origin: str) -> tuple[str | None, str]:
        if origin == "pairs":
            return "store.ratings", "user_id, item_id"
        if origin == "events":
            return self.store.events(), "*columns(*)"
        name = origin.removeprefix("catalogue.")
        table = self.store.catalogue() if name in self.store.columns("catalogue") else None
        return table, f"concat(item_id, '>', {column(name).sql})"

    def neighbours(self, side: str) -> Part | None:
        """The settings of item_neighbours or user_neighbours, if they are up to date."""
        table, _ = f"{side}_neighbours", self._stored()
        entry = self.store.get(table)
        if not entry or len(self.store.columns(table)) < 4:
            return None
        made = entry.get("origins") or {"pairs": entry["ratings"]}  # format 1 has only the latter
        if not self._holds(made) or entry["rows"] != self.store.count(table):
            return None
        return Part.named(side, Part.checked({"k": entry["k"], **entry["weighting"]}))

    def exported(self, part: Part) -> Relation | None:
        if part.name == "content" or self.neighbours(part.name) != _for_neighbours(part):
            return None
        return given(f"store.{part.name}_neighbours")

    def models(self) -> dict[str, bool]:
        """The fitted models, and whether each is up to date."""
        stored = self._stored()
        return {
            name: all(one in stored and self._holds(stored[one]) for one in fit["tables"])
            for name, fit in (self.store.get("fitted") or {}).items()
        }

    def save(self, fit: Fit) -> int:
        """Takes the write lock. Returns how many rows the model's own tables have."""
        made = {stored_name(one): self._fingerprints_of(one.origins) for one in fit.tables}
        exported = [self._fingerprints_of(export.origins) for export in fit.exports]
        stamp = self.store.file.stamp()
        with self.store.file.writing(), self.store.writing():
            if self.store.file.stamp() != stamp:
                self._forget()
                if not all(map(self._holds, [*made.values(), *exported])):
                    raise DatabaseError(
                        "The data changed while fit was running, so nothing was stored. "
                        "Run it again."
                    )
            self.engine.connection.execute("create schema if not exists store.cfsql_fit")
            for relation, table in fit.tables.items():
                if table != (name := f"store.{stored_name(relation)}"):
                    self.engine.connection.execute(
                        f"create or replace table {name} as from {table}"
                    )
            for export, origins in zip(fit.exports, exported, strict=True):
                self._export(export, origins)
            fitted = self.store.get("fitted") or {}
            macros = self._create_macros(fit.macros, fitted.get(fit.model.name, {}))
            self._keep_only(fitted | {fit.model.name: {"tables": made, "macros": macros}})
            self.seal()
            return sum(self.store.count(name) for name in made)

    def _export(self, export: Export, origins: Mapping[str, str]) -> None:
        table = f"{export.part.name}_neighbours"
        self.store.check_ours(table)
        self.engine.run(f"store/{table}", rows=export.table)
        weighting = Model(parts={export.part.name: _for_neighbours(export.part)}).options()
        entry = {"k": export.part.k, "weighting": weighting, "rows": export.size}
        self.store.set(table, entry | {"origins": origins})

    def _create_macros(self, macros: Mapping[str, str], before: Mapping[str, Any]) -> list[str]:
        """A macro of the user's own keeps its name."""
        query = "select list(function_name) from duckdb_functions() where database_name = 'store'"
        taken = set((macros and self.engine.value(query)) or ()) - set(before.get("macros", ()))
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

    def _keep_only(self, fitted: Mapping[str, Any]) -> None:
        wanted = {name for fit in fitted.values() for name in fit["tables"]}
        for name in self.engine.value(_LIVE_TABLES) or ():
            if f"cfsql_fit.{name}" not in wanted:
                self.engine.connection.execute(f"drop table store.cfsql_fit.{column(name).sql}")
        self.store.set("fitted", fitted or None)

    def _forget(self) -> None:
        self._fingerprints, self._tables = {}, None

    def drop_stale(self, changed: Iterable[str] | None = None) -> list[str]:
        """Inside a write that may have changed the data. Returns what was dropped."""
        self.store.set("seal", None)
        self._forget()
        dropped = []
        for side in ("item", "user"):
            if self.store.get(table := f"{side}_neighbours") and not self.neighbours(side):
                self.engine.connection.execute(f"drop table if exists store.{table}")
                self.store.set(table, None)
                dropped.append(f"{side} neighbours")
        fitted = self.store.get("fitted") or {}
        for name in (name for name, holds in self.models().items() if not holds):
            for macro in _MACROS.keys() & fitted.pop(name)["macros"]:
                self.engine.connection.execute(f"drop macro table if exists store.main.{macro}")
            dropped += [] if dropped else [f"tables of {name}"]
        self._keep_only(fitted)
        self.seal()
        return dropped

    def seal(self) -> None:
        """Lets readers trust these fingerprints, and scan nothing, until anyone writes again."""
        if self._fingerprints:
            value = self.store.file.seal_value()
            self.store.set("seal", {"value": value, "fingerprints": self._fingerprints})


def _for_neighbours(part: Part) -> Part:
    """Without the settings that only shape votes."""
    recency = part.recency if part.name == "user" else 0.0
    return replace(part, power=1.0, novelty=0.0, hop=0.0, vote_recency=0.0, recency=recency)
