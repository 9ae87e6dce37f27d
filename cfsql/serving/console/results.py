"""How each placement does: its impressions, clicks and sales, by day."""

from datetime import date, timedelta
from typing import Any

from cfsql.serving.console.queries import query
from cfsql.serving.target import Target, now

_CREDIT = timedelta(days=7)  # as in results.sql
_JULIAN_OFFSET = 1_721_425  # from a date's ordinal to its Julian day
_COUNTS = ("shown", "clicked", "sold")


def results(target: Target, days: int = 30) -> list[dict[str, Any]]:
    """The published placements in their order, and then any other that events name.

    The days are those of UTC, and the last is today.
    """
    tomorrow = now().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(1)
    since = tomorrow - timedelta(days)
    dates = [since.date() + timedelta(number) for number in range(days)]
    published = target.rows("select name, model from placements order by placement_no")
    models: dict[str, str] = dict(published)
    rows = target.rows(
        query(target, "results"), since=since, until=tomorrow, clicks_since=since - _CREDIT
    )
    totals = {row[0]: row[5:] for row in rows}
    daily = {(row[0], date.fromordinal(row[1] - _JULIAN_OFFSET)): row[2:5] for row in rows}

    def on(day: date, name: str) -> dict[str, Any]:
        counts = daily.get((name, day), (0, 0, 0))
        return {"day": day.isoformat(), **dict(zip(_COUNTS, counts, strict=True))}

    return [
        {
            "placement": name,
            "model": models.get(name),
            **dict(zip((*_COUNTS, "click_rate"), totals.get(name, (0, 0, 0, None)), strict=True)),
            "days": [on(day, name) for day in dates],
        }
        for name in dict.fromkeys([*models, *totals])
    ]
