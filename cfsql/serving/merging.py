"""Joining a visitor's history to the customer who logs in."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cfsql.errors import UsageError
from cfsql.serving import erasure, schema
from cfsql.serving.target import Target, as_time
from cfsql.serving.values import MAX_MERGED

_LATE = timedelta(days=1)  # a transaction may commit a merge after later ones
_COUNT = f"""
    select count(*) from (select 1 from events where user_id = $id limit {MAX_MERGED + 1}) as few
"""


@dataclass(frozen=True)
class Merge:
    """The visitor's events up to the time are the user's, unless an earlier merge has them."""

    visitor_id: str
    merged_at: datetime
    user_id: str


def merge(target: Target, visitor_id: str, user_id: str) -> int:
    """Returns how many events the visitor had. Their later events are their own again, so that
    two customers can share a computer. In PostgreSQL, merge_users runs the same statements."""
    if visitor_id == user_id:
        return 0
    with target.writing() as session:
        session.hold_erasures()
        is_table = session.kind_of("events") == "table"
        moved: int = session.value(_COUNT, id=visitor_id) if is_table else 0
        if moved > MAX_MERGED:
            raise UsageError(
                f"The visitor has more than {MAX_MERGED:,} events, which is the limit of a merge."
            )
        values = {
            "visitor_id": visitor_id,
            "user_id": user_id,
            "merged_at": session.now(),
            "erased_at": erasure.times(session, [user_id]).get(user_id),
        }
        for file in ("merge_events", "merge") if is_table else ("merge",):
            for statement in schema.statements(file):
                session.run(statement, **values)
    return moved


def since(target: Target, after: datetime | None) -> list[Merge]:
    """The merges after a time, and some before it, with the oldest first."""
    rows = target.rows(
        "select visitor_id, merged_at, user_id from merges where merged_at > $after "
        "order by merged_at, visitor_id",
        after=as_time(after) - _LATE if after else datetime.fromtimestamp(0, UTC),
    )
    return [Merge(visitor_id, as_time(time), user_id) for visitor_id, time, user_id in rows]
