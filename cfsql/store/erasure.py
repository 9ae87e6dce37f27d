"""Erasures in the database: what remembers them, whom they cover, and the rows that they delete."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from cfsql.engine.base import Row
from cfsql.store.tables import Store

if TYPE_CHECKING:
    from cfsql.serving.erasure import Erasure

Ids = tuple[str, str]  # a table, and its column of users' ids

_ALWAYS_OURS = ("ratings", "items")  # and those whose names start with cfsql_
# Each column that names users, with the column that says when, if the row has a time of its own.
_NAMING = (
    ("ratings", "user_id", "rated_at"),
    ("cfsql_details", "user_id", "if(is_latest, timestamp 'infinity', rated_at)"),
    ("cfsql_recorded", "user_id", "rated_at"),
    ("cfsql_merges", "user_id", "merged_at"),
    ("cfsql_merges", "visitor_id", "merged_at"),
    ("people", "user_id", "null"),
    ("recommendations", "user_id", "null"),
    ("user_neighbours", "user_id", "null"),
    ("user_neighbours", "neighbour_id", "null"),
)
_TABLES = """
select if(schema_name = 'main', table_name, concat(schema_name, '.', table_name)) as name
from duckdb_tables()
where database_name = 'store' and schema_name <> 'cfsql_fit'
order by name
"""
_VISITORS = """
insert into erased
select visitor_id, max(erased_at) from store.cfsql_merges join erased using (user_id)
where merged_at <= erased_at and visitor_id not in (select user_id from erased)
group by visitor_id
"""


def _is_ours(store: Store, table: str) -> bool:
    return table in _ALWAYS_OURS or table.startswith("cfsql_") or store.get(table) is not None


def own_tables(store: Store) -> list[str]:
    """The tables that cfsql did not make."""
    return [row["name"] for row in store.engine.fetch(_TABLES) if not _is_ours(store, row["name"])]


def is_in_settings(store: Store, ids: Sequence[str]) -> bool:
    """Whether a stored --learn-from has one of these ids as a constant."""
    texts = [json.dumps(store.get("fitted"))]
    for table in ("recommendations", "evaluations"):
        if _is_ours(store, table) and "settings" in store.columns(table):
            texts += store.engine.value(f"select list(distinct settings) from store.{table}") or ()
    return any(f"'{json.dumps(id)[1:-1]}'" in (text or "") for id in ids for text in texts)


def noted(store: Store) -> list["Erasure"]:
    from cfsql.serving.erasure import Erasure

    if not store.columns("cfsql_erasures"):
        return []
    rows = store.engine.connection.execute("from store.cfsql_erasures order by digest").fetchall()
    return [
        Erasure(digest, key, _in_utc(erased_at), lifted_at and _in_utc(lifted_at))
        for digest, key, erased_at, lifted_at in rows
    ]


def _in_utc(time: datetime) -> datetime:
    return time.replace(tzinfo=UTC)


def of_people(store: Store, ids: Sequence[str], others: Iterable["Erasure"]) -> list["Erasure"]:
    """New erasures, as of now, or of a person's latest event if an export's clock is ahead.

    They take a key that the database or the `others` have already, since each key costs a search.
    """
    from cfsql.serving.erasure import Erasure, digest, new_key

    known, latest = {one.digest: one for one in noted(store)}, dict[str, datetime]()
    key = min((one.key for one in (*known.values(), *others)), default=new_key())
    now = datetime.now(UTC)
    if "rated_at" in store.columns("ratings"):
        query = (
            "select user_id, max(rated_at) from store.ratings "
            "where user_id in (select unnest(cast(? as varchar[]))) and rated_at > ? group by all"
        )
        rows = store.engine.connection.execute(query, [ids, now.replace(tzinfo=None)]).fetchall()
        latest = {user_id: _in_utc(time) for user_id, time in rows}
    made = []
    for user_id in ids:
        hashed, time = digest(key, user_id), latest.get(user_id, now)
        if earlier := known.get(hashed):
            last = max(earlier.erased_at, earlier.lifted_at or earlier.erased_at)
            time = max(time, last + timedelta(microseconds=1))
        made.append(Erasure(hashed, key, time))
    return made


def liftings(store: Store, ids: Sequence[str]) -> dict[str, list["Erasure"]]:
    """For each of these people who is erased, their erasures as lifted."""
    from cfsql.serving.erasure import Erasure, digest

    in_force, now = {one.digest: one for one in noted(store) if one.is_in_force}, datetime.now(UTC)
    keys, lifted = {one.key for one in in_force.values()}, dict[str, list[Erasure]]()
    for user_id in ids:
        for one in filter(None, (in_force.get(digest(key, user_id)) for key in keys)):
            theirs = lifted.setdefault(user_id, [])
            theirs.append(Erasure(one.digest, one.key, one.erased_at, max(now, one.erased_at)))
    return lifted


def note(store: Store, erasures: Iterable["Erasure"]) -> None:
    """Inside a write. Leaves these erasures, as they now stand, in the table `new_erasures`."""
    rows = json.dumps([astuple(one) for one in erasures], default=str)
    store.engine.run("store/noted_erasures", rows=rows)


def find(store: Store, suspects: Iterable[Ids], erasures: str = "store.cfsql_erasures") -> None:
    """Makes the table `erased`, of the people in these columns whom an erasure covers."""
    ids = " union all ".join(f"select {ids} as user_id from {table}" for table, ids in suspects)
    store.engine.connection.execute(f"create or replace temp view suspects as {ids}")
    has_erasures = bool(store.engine.value(f"select count(*) from {erasures}"))
    store.engine.run("store/erased", erasures=erasures, has_erasures=has_erasures)


def carry_out(store: Store, learned: Iterable[Ids]) -> Row:
    """Inside a write, after `note`: deletes what the new erasures cover, also of merged visitors.

    `learned` are further columns to search for these people. Leaves them in the table `erased`,
    and returns how many users and events the database had of them.
    """
    from cfsql.serving.erasure import Erasure, digest

    engine, value = store.engine, store.engine.value
    naming = [one for one in _NAMING if _is_ours(store, one[0]) and one[1] in store.columns(one[0])]
    columns = [(f"store.{table}", column) for table, column, _ in naming]
    find(store, [*columns, *learned], "new_erasures")
    users = value("select count(*) from erased")
    while value(_VISITORS):
        pass
    key = value("select min(key) from new_erasures")
    people = engine.connection.execute("select user_id, erased_at from erased").fetchall()
    note(store, [Erasure(digest(key, user_id), key, _in_utc(time)) for user_id, time in people])
    events = value(f"select count(*) from {store.events()} as kept where {_covers()}")
    for table, column, time in naming:
        value(f"delete from store.{table} as kept where {_covers(column, time)}")
    return {"users": users, "events": events}


def _covers(column: str = "user_id", time: str = "rated_at") -> str:
    return (
        f"exists (from erased where erased.user_id = kept.{column} "
        f"and ({time} > erased.erased_at) is not true)"
    )
