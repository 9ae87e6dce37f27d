"""The events and the merges that a target has recorded since the database last read it."""

import json
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from cfsql.store import targets
from cfsql.store.tables import Store
from cfsql.store.targets import Bookmark

if TYPE_CHECKING:
    from cfsql.serving.target import Target


@dataclass(frozen=True)
class Recorded:
    """What waits in the tables `arrived` and `arrived_merges`."""

    target: str
    size: int
    is_view: bool
    start: Bookmark
    end: Bookmark


def read(store: Store, target: "Target") -> Recorded:
    from cfsql.serving import events, merging  # a load of files starts without them

    start, size = targets.bookmark(store, target.name), 0
    store.file.release()
    batch = events.since(target, start.cursor)
    for page in batch.pages():
        numbered = [(*row, position) for position, row in enumerate(page, size)]
        store.engine.run("ingest/merge/recorded_page", page=json.dumps(numbered, default=str))
        size += len(page)
    after = datetime.fromisoformat(start.merged_at) if start.merged_at else None
    merges = merging.since(target, after)
    rows = json.dumps([astuple(one) for one in merges], default=str)
    store.engine.run("ingest/merge/recorded_merges", rows=rows)
    merged_at = merges[-1].merged_at.isoformat() if merges else start.merged_at
    return Recorded(target.name, size, batch.is_view, start, Bookmark(batch.cursor, merged_at))
