"""What `load` says about the data as it will be stored."""

import shlex
from datetime import datetime
from typing import TYPE_CHECKING

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.store.tables import Store

if TYPE_CHECKING:
    from cfsql.ingest.incoming import Incoming, Listed

_END_OF_SMALL_TIMES = datetime(1971, 1, 1)  # 31 million seconds


def holdings(store: Store, totals: dict[str, int]) -> str:
    titles = f", and {counted(totals['titles'], 'title')}" if totals["titles"] else ""
    return (
        f"{store.name} holds {counted(totals['ratings'], 'rating')} of "
        f"{counted(totals['items'], 'item')} by {counted(totals['users'], 'user')}{titles}."
    )


def of_changes(changes: Row) -> list[str]:
    """`changes` is the row of append/changes.sql."""
    if not changes["histories"]:
        return ["There is nothing new: every row is stored already."]
    notes = [f"Found {counted(changes['unseen'], 'new event')}."]
    if changes["replaced"]:
        notes.append(f"Removed {counted(changes['replaced'], 'stored event')} for --replace.")
    elif changes["removed"]:
        removed = counted(changes["removed"], "stored rating")
        notes.append(f"Removed {removed} now under --min-rating.")
    return [*notes, f"The number of ratings changed by {changes['added'] - changes['removed']:+,}."]


def of_ratings(store: Store, pairs: str, incoming: "Incoming") -> tuple[dict[str, int], list[str]]:
    """The totals of the table `pairs`, and notes on its ids."""
    engine, notes = store.engine, []
    [totals] = engine.rows("ingest/write/totals", pairs=pairs)
    is_filtered = incoming.counts["filtered"]
    if lost := is_filtered and engine.rows("ingest/write/lost_users", pairs=pairs)[0]["users"]:
        notes.append(f"--min-rating left {counted(lost, 'user')} without any rating.")
    for side in ("user", "item"):
        if odd := totals.pop(f"odd_{side}"):
            notes.append(
                f"Warning: most {side} ids are plain whole numbers, but some, such as "
                f"{odd[:40]!r}, are not. Each counts as its own {side}."
            )
    for listed in incoming.listed if totals["ratings"] else ():
        notes += _unrated(store, pairs, listed)
    return totals, notes


def _unrated(store: Store, pairs: str, listed: "Listed") -> list[str]:
    noun, role = listed.noun, listed.role
    [found] = store.engine.rows("ingest/write/unrated", pairs=pairs, listed=listed.table, role=role)
    known = "rated item" if role == "item" else "user of the ratings"
    if found["unrated"] == found["size"] > 0:
        return [
            f"Warning: no {noun} matches a {known}. Their ids are like "
            f"{found['example'][:40]!r}, those of the ratings like {found['rated_example'][:40]!r}."
        ]
    return [f"{found['unrated']:,} of the {noun}s match no {known}."] if found["unrated"] else []


def of_times(store: Store, table: str) -> list[str]:
    """The range of a table's `rated_at`, and warnings of times that cannot be right."""
    execute = store.engine.connection.execute
    execute(f"create temp view events as select rated_at from {table}")
    [times] = store.engine.rows("parts/data/time_range")
    execute("drop view temp.events")
    if times["earliest"] is None:
        return []
    notes = [f"The times run from {times['earliest']:%F %T} to {times['latest']:%F %T}, in UTC."]
    if times["far_off"]:
        notes.append(far_off_warning(store, times))
    if datetime(1970, 1, 1) <= times["usual_from"] <= times["usual_until"] < _END_OF_SMALL_TIMES:
        notes.append(
            "Warning: the times fall in 1970, as small numbers do when they are read as Unix "
            "seconds. Their order is right, but options that count days will not be. If the "
            "numbers count days, pass --time-format days; to leave them unread, --columns time=."
        )
    return notes


def far_off_warning(store: Store, times: Row) -> str:
    """`times` is the row of time_range.sql."""
    first, last = times["usual_from"].date(), times["usual_until"].date()
    odd = [times[end] for end in ("earliest", "latest") if not first <= times[end].date() <= last]
    kept = f"rated_at is null or rated_at::date between '{first}' and '{last}'"
    is_default = store.path is None or str(store.path) == "cfsql.duckdb"
    database = "" if is_default else f" --db {shlex.quote(str(store.path))}"
    return (
        f"Warning: the events run from {first} to {last}, but for {times['far_off']:,} dated far "
        f"from the rest, such as {' and '.join(str(time.date()) for time in odd)}. Mend the "
        f'export, or leave them out: cfsql sql "from events where {kept}" --output usual.parquet'
        f"{database} && cfsql load usual.parquet{database}"
    )
