"""Storing events and stock. Each event counts once, and none is dated after the target's clock."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakSet

from cfsql.errors import DatabaseError
from cfsql.serving import erasure, schema
from cfsql.serving.target import Session, Target
from cfsql.serving.values import EVENT_FIELDS

Event = Mapping[str, Any]

_COLUMNS, _SENT = ", ".join(EVENT_FIELDS), ", ".join(f"${name}" for name in EVENT_FIELDS)
_INSERT = f"insert into events ({_COLUMNS}) values ({_SENT}) on conflict do nothing"
_INSERT_ADMITTED = (
    f"insert into {{}} ({_COLUMNS}, receipt) "
    f"values ({_SENT.replace('$user_id', '$owner_id').replace('$time', '$kept_time')}, "
    f"receipt({_SENT})) on conflict do nothing"
)
_OWNER = """
    select user_id from merges where visitor_id = $user_id and merged_at >= $time
    order by merged_at limit 1
"""
_MEANING = (
    "with events as (select $event as event, $quantity as quantity, $basket_id as basket_id) "
    f"select meaning from ({schema.meanings()}) as judged"
)
_SET_AVAILABLE = """
    insert into availability values ($item_id, $available)
    on conflict (item_id) do update set available = excluded.available
"""

_failing: WeakSet[Target] = WeakSet()


def record(target: Target, events: Sequence[Event]) -> int:
    """Stores checked events, all or none. Returns how many were new, and not erased."""
    try:
        with target.writing() as session:
            target.check_table(session, "events")
            # In PostgreSQL, the trigger take_event admits them.
            is_postgres = session.dialect == "postgres"
            stored = session.run_each(_INSERT, events) if is_postgres else _admit(session, events)
    except DatabaseError:
        _failing.add(target)
        raise
    _failing.discard(target)
    return stored


def check(target: Target) -> None:
    """After a failure, as on a full disk, this tries whether the target takes an event again."""
    if target in _failing:
        with target.writing() as session:
            probe = "insert into impressions (user_id, item_id, time) values ('', '', $now)"
            session.run(probe, now=session.now())
            session.run("delete from impressions where user_id = ''")
        _failing.discard(target)


def _admit(session: Session, events: Sequence[Event]) -> int:
    """Does for SQLite what the triggers of recording.postgres.sql do."""
    now, stored = session.now(), 0
    for event in events:
        time = min(event["time"] or now, now)
        # A late event of a visitor who has logged in is the user's.
        owner_id = session.value(_OWNER, user_id=event["user_id"], time=time) or event["user_id"]
        erased = erasure.times(session, {event["user_id"], owner_id})
        if any(time <= erased_at for erased_at in erased.values()):
            continue
        table = "impressions" if session.value(_MEANING, **event) == "impression" else "events"
        admitted = {**event, "owner_id": owner_id, "kept_time": time}
        stored += session.run_each(_INSERT_ADMITTED.format(table), [admitted])
    return stored


def set_available(target: Target, item_id: str, available: bool) -> None:
    with target.writing() as session:
        target.check_table(session, "availability")
        session.run(_SET_AVAILABLE, item_id=item_id, available=available)
