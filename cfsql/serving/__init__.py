"""A published model: its tables, its query and its server. It needs neither DuckDB nor pandas."""

from collections.abc import Iterable
from os import PathLike, fspath

from cfsql.serving.target import Target, is_url

Address = str | PathLike[str]  # a SQLite file, or a postgresql:// URL

_EVENTS = "select user_id, item_id, rating, time, basket_id, event, quantity from {}"


def target_at(address: Address) -> Target:
    """Connects only when it is first used."""
    if is_url(fspath(address)):
        from cfsql.serving.postgres import Postgres

        return Postgres(fspath(address))
    from cfsql.serving.sqlite import SQLite

    return SQLite(fspath(address))


def recorded_events_query(address: Address) -> str | None:
    """The query for a target's recorded events, or None if cfsql has never published there."""
    with target_at(address) as target:
        return _EVENTS.format(target.events_table) if target.is_ours() else None


def erase_users(address: Address, user_ids: Iterable[str]) -> None:
    """Erases users whom the database has forgotten too, and leaves no trace in a SQLite file."""
    with target_at(address) as target:
        target.erase(list(user_ids), is_forgotten=True)
        target.compact()
