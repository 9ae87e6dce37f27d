"""Reading the recorded events, so that a night reads only those that came since the last."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from cfsql.serving.target import Row, Target, as_time, now
from cfsql.serving.values import EVENT_FIELDS

_PAGE = 20_000  # events
# A view numbers nothing, so it is read by time. Rows that reach it this late are still found.
_LATE = timedelta(days=7)
_TAKEN = "user_id, item_id, rating, time, basket_id, event, quantity"


@dataclass(frozen=True)
class Batch:
    """The events since a cursor. It may repeat earlier ones, and leaves out impressions."""

    target: Target
    cursor: str | None  # for the next night
    is_view: bool
    after: int | datetime | None  # the event's number, or the time in a view
    until: int | None = None

    @property
    def is_whole(self) -> bool:
        return not self.after

    def pages(self) -> Iterator[list[Row]]:
        """Rows of user_id, item_id, rating, time, basket_id, event, quantity and event_id."""
        for page in self._of_view() if self.is_view else self._of_table():
            yield [(*row[:3], row[3] and as_time(row[3]), *row[4:8]) for row in page]

    def _of_table(self) -> Iterator[list[Row]]:
        query = (
            f"select {_TAKEN}, event_id, event_no from events "
            f"where event_no > $after and event_no <= $until order by event_no limit {_PAGE}"
        )
        after = self.after or 0
        while page := self.target.rows(query, after=after, until=self.until):
            yield page
            after = page[-1][-1]

    def _of_view(self) -> Iterator[list[Row]]:
        query = (
            "select cast(user_id as text), cast(item_id as text), "
            "cast(rating as double precision), time, cast(basket_id as text), cast(event as text), "
            "cast(quantity as double precision), null from events"
        )
        with self.target.reading() as session:
            if self.after is None:
                yield from session.pages(query, _PAGE)
            else:
                yield from session.pages(f"{query} where time > $after", _PAGE, after=self.after)


def since(target: Target, cursor: str | None) -> Batch:
    place = json.loads(cursor or "{}")
    if is_view(target):
        latest = latest_time(target)
        ahead = json.dumps({"time": min(latest, now()).isoformat()}) if latest else None
        after = as_time(place["time"]) - _LATE if "time" in place else None
        return Batch(target, ahead, True, after)
    # In a restored backup or in another target, the same number belongs to another event.
    is_valid = "number" in place and place["mark"] == _mark(target, place["number"])
    settled = target.settled_event_no()
    mark = _mark(target, settled) if settled else None
    ahead = json.dumps({"number": settled, "mark": mark}) if mark else None
    [(until,)] = target.rows("select coalesce(max(event_no), 0) from events")
    if not is_valid:
        return Batch(target, ahead, False, None, until)
    return Batch(target, ahead or cursor, False, place["number"], until)


def _mark(target: Target, number: int) -> str | None:
    """What tells one event from others, and stays through a merge."""
    found = target.rows("select time, item_id, receipt from events where event_no = $n", n=number)
    if not found:
        return None
    [(time, item_id, receipt)] = found
    return sha256(f"{as_time(time)} {item_id} {receipt}".encode()).hexdigest()[:16]


def is_view(target: Target) -> bool:
    """Whether the shop has put a view of its own tables in place of the events."""
    with target.reading() as session:
        return session.kind_of("events") != "table"


def latest_time(target: Target) -> datetime | None:
    [(latest,)] = target.rows("select max(time) from events")
    return as_time(latest) if latest else None


def with_all_columns(target: Target) -> str:
    """A subquery of all that was recorded, impressions too, with all the fields of an event."""
    every = ", ".join(EVENT_FIELDS)
    in_view = [*EVENT_FIELDS[:7], *(f"cast(null as text) as {one}" for one in EVENT_FIELDS[7:])]
    first = ", ".join(in_view) if is_view(target) else every
    return f"(select {first} from events union all select {every} from impressions)"
