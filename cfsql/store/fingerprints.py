"""Whether the data is still what a stored table was made from."""

import zlib
from collections.abc import Iterable, Mapping

from cfsql.engine.plan import column
from cfsql.store.tables import Store

# What sql/meanings.sql tells events apart by.
_SORTS = (
    "(select distinct event, sign(quantity), basket_id is null from store.cfsql_details "
    "where coalesce(event, basket_id) is not null or quantity is not null)"
)
_NO_SORTS = "(select 1 where false)"


class Fingerprints:
    """One for each origin: pairs, events, kinds, sorts, titles, people, catalogue, a column."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._known: dict[str, str | None] = {}

    def of(self, origins: Iterable[str]) -> dict[str, str | None]:
        return {origin: self._fingerprint(origin) for origin in sorted(origins)}

    def match(self, stored: Mapping[str, str | None]) -> bool:
        return all(self._fingerprint(origin) == value for origin, value in stored.items())

    def seal(self) -> None:
        """Lets readers trust those that are known, and scan nothing, until anyone writes again."""
        if self._known:
            value = self.store.file.seal_value()
            self.store.set("seal", {"value": value, "fingerprints": self._known})

    def trust_seal(self) -> bool:
        """Takes the sealed ones, if no one has written since."""
        seal = self.store.get("seal")
        if is_sealed := bool(seal and self.store.file.is_sealed(seal["value"])):
            self._known |= seal["fingerprints"]
        return is_sealed

    def _fingerprint(self, origin: str) -> str | None:
        """Changes whenever the rows do, in any order. A DuckDB release with another hash() makes
        what is stored look stale, which costs time and never a wrong answer."""
        if origin not in self._known:
            table, columns = self._source(origin)
            query = f"select concat(count(*), ':', sum(hash(hash({columns})))) from {table}"
            self._known[origin] = table and self.store.engine.value(query)
        return self._known[origin]

    def _source(self, origin: str) -> tuple[str | None, str]:
        """The table behind an origin, if it is there, and the columns that count."""
        store = self.store
        if origin == "pairs":
            return "store.ratings", "user_id, item_id"
        if origin == "events":
            return store.events(), "*columns(*)"
        if origin == "kinds":
            return "store.cfsql_meta where name in ('kinds', 'baskets_are_sessions')", "value"
        if origin == "sorts":
            return _SORTS if store.columns("cfsql_details") else _NO_SORTS, "*columns(*)"
        if origin == "titles":
            return "store.items", "item_id, title"
        name, _, cell = origin.partition(".")
        table = {"catalogue": store.catalogue, "people": store.people}[name]()
        if not cell:
            return table, f"{zlib.crc32(repr(store.columns(name)).encode())}, *columns(*)"
        is_there = cell in store.columns(name)
        return table if is_there else None, f"concat(item_id, '>', {column(cell).sql})"
