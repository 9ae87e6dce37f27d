"""The text of the console's queries, for one target."""

import re

from cfsql.serving import events, lists
from cfsql.serving.target import Target

# An input of one of these names is that file's query, which sees the tables defined before it.
_INPUTS = {"arms": "arms", "standing_events": "console/standing_events"}
_VIEW_WITH_PLACEMENT = "(select *, cast(null as text) as placement from events) as own"


def query(target: Target, name: str) -> str:
    text = lists.query(f"console/{name}")
    for table, file in _INPUTS.items():
        text = text.replace(f"from {table}\n", f"from ({lists.query(file)}) as {table}\n")
    if "from placed_events" in text:
        placed = _VIEW_WITH_PLACEMENT if events.is_view(target) else "events"
        text = text.replace("from placed_events", f"from {placed}")
    if target.is_in_process:
        return text
    return re.sub(r"julianday\((\w+)\)", r"(extract(epoch from \1) / 86400 + 2440587.5)", text)
