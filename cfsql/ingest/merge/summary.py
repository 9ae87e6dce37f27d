"""What `load` says about the data as it will be stored."""

from collections.abc import Iterable
from datetime import datetime

from cfsql.engine.duckdb import Row
from cfsql.engine.reporter import counted
from cfsql.store import kinds
from cfsql.store.tables import Store

_END_OF_SMALL_TIMES = datetime(1971, 1, 1)  # 31 million seconds


def holdings(store: Store, totals: dict[str, int]) -> str:
    titles = f", and {counted(totals['titles'], 'title')}" if totals["titles"] else ""
    return (
        f"{store.name} holds {counted(totals['ratings'], 'rating')} of "
        f"{counted(totals['items'], 'item')} by {counted(totals['users'], 'user')}{titles}."
    )


def of_rows(counts: Row) -> list[str]:
    """`counts` is the row of counts.sql."""
    wordings = {
        "erased": f"Left out {counted(counts['erased'], 'event')} of people who were erased.",
        "merged": f"Merged {counted(counts['merged'], 'row')} that repeat a user and item; "
        "the latest counts in ratings, and events has them all.",
        "filtered": f"Left out {counted(counts['filtered'], 'rating')} under --min-rating.",
    }
    return [wording for name, wording in wordings.items() if counts[name]]


def of_kinds(store: Store, events: str, corrected: Iterable[str]) -> list[str]:
    """How the kinds in a table of events are taken, and which corrections fit none of them."""
    rows = kinds.taken(store.engine, events, store.kinds())
    absent = set(corrected) - {row["kind"] for row in rows}
    notes = [f"Took {kinds.in_words(rows)}. To correct a kind, pass --kinds NAME=MEANING."]
    return (notes if rows else []) + [
        f"No event is of the kind {one} yet." for one in sorted(absent)
    ]


def of_changes(changes: Row, has_minimum: bool) -> list[str]:
    """`changes` is the row of append/changes.sql."""
    notes = []
    if twins := changes["twins"]:
        notes.append(f"An export has {counted(twins, 'recorded event')} too; its values count.")
    if not changes["histories"]:
        return [*notes, "There is nothing new: every row is stored already."]
    notes.append(f"Found {counted(changes['unseen'], 'new event')}.")
    if changes["replaced"]:
        notes.append(f"Removed {counted(changes['replaced'], 'stored event')} for --replace.")
    elif changes["removed"] and has_minimum:
        removed = counted(changes["removed"], "stored rating")
        notes.append(f"Removed {removed} now under --min-rating.")
    return [*notes, f"The number of ratings changed by {changes['added'] - changes['removed']:+,}."]


def of_ratings(store: Store, pairs: str, is_filtered: bool) -> tuple[dict[str, int], list[str]]:
    """The totals of the table `pairs`, and notes on its ids."""
    engine, notes = store.engine, []
    [totals] = engine.rows("ingest/merge/write/totals", pairs=pairs)
    lost = is_filtered and engine.rows("ingest/merge/write/lost_users", pairs=pairs)[0]["users"]
    if lost:
        notes.append(f"--min-rating left {counted(lost, 'user')} without any rating.")
    for side in ("user", "item"):
        if odd := totals.pop(f"odd_{side}"):
            notes.append(
                f"Warning: most {side} ids are plain whole numbers, but some, such as "
                f"{odd[:40]!r}, are numbers spelled otherwise. Each counts as its own {side}."
            )
    return totals, notes


def of_unrated(store: Store, pairs: str, table: str, noun: str, role: str) -> list[str]:
    """A note on the ids in a table of titles, items or people that `pairs` lacks."""
    [found] = store.engine.rows("ingest/merge/write/unrated", pairs=pairs, listed=table, role=role)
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
        first, last = times["usual_from"], times["usual_until"]
        notes.append(f"All but {times['far_off']:,} of them lie between {first:%F} and {last:%F}.")
    if datetime(1970, 1, 1) <= times["usual_from"] <= times["usual_until"] < _END_OF_SMALL_TIMES:
        notes.append(
            "Warning: the times fall in 1970, as small numbers do when they are read as Unix "
            "seconds. Their order is right, but options that count days will not be. If the "
            "numbers count days, pass --time-format days; to leave them unread, --columns time=."
        )
    return notes
