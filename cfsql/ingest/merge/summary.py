"""What `load` says about the data as it will be stored."""

from collections.abc import Iterable
from datetime import datetime

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.ingest.inputs import ReadRows
from cfsql.store import kinds
from cfsql.store.tables import Store

_END_OF_SMALL_TIMES = datetime(1971, 1, 1)  # 31 million seconds
# What to say of each count of counts.sql and append/changes.sql, and what it counts.
_COUNTS = {
    "erased": ("Left out {} of people who were erased.", "event"),
    "merged": ("Merged {} that repeat a user and item; the latest counts in ratings.", "row"),
    "filtered": ("Left out {} under --min-rating.", "rating"),
    "twins": ("An export has {} too; its values count.", "recorded event"),
    "is_old": ("There is nothing new: every row is stored already.", ""),
    "unseen": ("Found {}.", "new event"),
    "replaced": ("Removed {} for --replace.", "stored event"),
    "added": ("Added {}.", "rating"),
    "removed": ("Removed {}.", "stored rating"),
}


def holdings(store: Store, totals: dict[str, int]) -> str:
    titles = f", and {counted(totals['titles'], 'title')}" if totals["titles"] else ""
    return (
        f"{store.name} holds {counted(totals['ratings'], 'rating')} of "
        f"{counted(totals['items'], 'item')} by {counted(totals['users'], 'user')}{titles}."
    )


def of_counts(row: Row) -> list[str]:
    return [said.format(counted(row[n], noun)) for n, (said, noun) in _COUNTS.items() if row.get(n)]


def of_kinds(store: Store, events: str, corrected: Iterable[str]) -> list[str]:
    """How the kinds in a table of events are taken, and which corrections fit none of them."""
    rows = kinds.taken(store.engine, events, store.kinds())
    absent = set(corrected) - {row["kind"] for row in rows}
    notes = [f"Took {kinds.in_words(rows)}. To correct a kind, pass --kinds NAME=MEANING."]
    return (notes if rows else []) + [
        f"No event is of the kind {one} yet." for one in sorted(absent)
    ]


def of_ratings(store: Store, pairs: str) -> tuple[dict[str, int], list[str]]:
    """The totals of the table `pairs`, and notes on its ids."""
    [totals], notes = store.engine.rows("ingest/merge/write/totals", pairs=pairs), []
    for side in ("user", "item"):
        if odd := totals.pop(f"odd_{side}"):
            notes.append(
                f"Warning: most {side} ids are plain whole numbers, but some, such as "
                f"{odd[:40]!r}, are numbers spelled otherwise. Each counts as its own {side}."
            )
    return totals, notes


def of_ids(store: Store, pairs: str, rows: ReadRows) -> list[str]:
    """A warning if titles, a catalogue or people share no id with the table `pairs`."""
    role, listed = rows.role, rows.table if rows.tally.subject.keeps_record else rows.titles
    tables = {"pairs": pairs, "listed": listed}
    found = store.engine.rows("ingest/merge/write/unrated", role=role, **tables) if listed else []
    return [
        f"Warning: no {role} of {rows.tally.label} is in the ratings. Its ids are like "
        f"{row['example'][:40]!r}, and those of the ratings like {row['rated_example'][:40]!r}."
        for row in found
    ]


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
        first, last = times["usual_from"], times["usual_until"]
        notes.append(f"All but {times['far_off']:,} of them lie between {first:%F} and {last:%F}.")
    if datetime(1970, 1, 1) <= times["usual_from"] <= times["usual_until"] < _END_OF_SMALL_TIMES:
        notes.append(
            "Warning: the times fall in 1970, as small numbers do when they are read as Unix "
            "seconds. Their order is right, but options that count days will not be. If the "
            "numbers count days, pass --time-format days; to leave them unread, --columns time=."
        )
    return notes
