"""`publish`: the tables of sql/live/published.sql, from the plans of `recommend` and `similar`."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Protocol

from cfsql.engine.answer import Answer
from cfsql.engine.plan import Relation
from cfsql.engine.reporter import counted
from cfsql.ingest.options import Reading
from cfsql.serving import events, publications
from cfsql.serving.target import Row, Target, as_time, now
from cfsql.tasks.publish.placed import Placed
from cfsql.tasks.publish.settings import DEFAULT, Entry, Publishing
from cfsql.tasks.publish.shared import Shared, Table
from cfsql.tasks.publish.sources import Sources
from cfsql.workspace.base import Data, Result, Sink

__all__ = ["DEFAULT", "Entry", "Publishing", "publish"]

_NEW_FOR = timedelta(days=1)


class Publishable(Data, Protocol):
    def deliver(self, sink: Sink[Result], answer: Relation) -> Result: ...


def publish(
    data: Publishable,
    entries: Sequence[Entry],
    target: Target,
    reading: Reading | None = None,
    force: bool = False,
    keeps_others: bool = False,
) -> list[dict[str, object]]:
    """Replaces the target's placements in one step. Returns the sizes of each."""
    backend, recorded = data.backend, _recorded_times(target)
    sources = [Sources(data, entry, reading or Reading()) for entry in entries]
    shared = Shared(
        data,
        [ids for one in sources for ids in one.named_items],
        [ids for one in sources for ids in one.named_users],
    )
    placed = [Placed(number, one, shared) for number, one in enumerate(sources, 1)]
    # The long work comes first, so that the target is busy only while rows are copied.
    sizes = [one.sizes() for one in placed]

    published_at = _as_text(now())
    facts = (published_at, data.log().meanings.has_sales, *map(_as_text, recorded))
    parts: list[dict[str, Table]] = [
        {"publication": [facts], **shared.tables()},
        *(one.tables(published_at) for one in placed),
    ]

    def pages(name: str) -> Iterator[Sequence[Row]]:
        for table in (part[name] for part in parts if name in part):
            yield from data.deliver(Answer.pages, table) if isinstance(table, Relation) else [table]
            advance()

    with backend.reporter.progress("Publishing", sum(map(len, parts))) as advance:
        published = publications.publish(target, pages, keep_others=keeps_others, force=force)
    for note in published.notes:
        backend.reporter.note(note)
    if published.skipped:
        backend.reporter.note(
            f"Left out {counted(published.skipped, 'user')} whom the target erased."
        )
    return sizes


def _recorded_times(target: Target) -> tuple[datetime | None, datetime | None]:
    """The time of the target's latest event, and the time up to which events are new no more.

    An event that is never loaded must not vote for ever. It stops with the second publication
    that finds it in the target, or with the first if it is a day old by then.
    """
    target.prepare()
    if (latest := events.latest_time(target)) is None:
        return None, None
    until = min(latest, now())
    before = target.rows("select recorded_until from publication where recorded_until is not null")
    return until, max([min(until, now() - _NEW_FOR), *(as_time(one) for (one,) in before)])


def _as_text(time: datetime | None) -> str | None:
    return f"{time:%Y-%m-%d %H:%M:%S.%f}" if time else None
