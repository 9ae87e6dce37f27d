"""The status page: the nights, the publication's age, the placements' results and the trial."""

from datetime import timedelta
from typing import Any

from cfsql.errors import DataError
from cfsql.serving import nights
from cfsql.serving.console.outcome import outcome, trials
from cfsql.serving.console.results import results
from cfsql.serving.target import Target, now

_NIGHTS = 14
_STALE = timedelta(hours=26)
_SKEW = timedelta(minutes=1)  # a night has the target's time, and a publication its maker's


def status(target: Target) -> dict[str, Any]:
    published_at = target.publication()["published_at"]
    latest = nights.latest(target, _NIGHTS)
    last = latest[0] if latest and latest[0].outcome == "published" else None
    return {
        "published_at": published_at,
        "is_stale": last is not None and now() - last.started_at > _STALE,
        "is_rolled_back": last is not None and published_at < last.started_at - _SKEW,
        "nights": latest,
        "results": results(target),
        "trial": _latest_trial(target),
    }


def _latest_trial(target: Target) -> dict[str, Any] | None:
    if not (held := trials(target)):
        return None
    about = {"about": held[-1], "subject": held[-1].subject, "rival": held[-1].rival}
    try:
        found = outcome(target)
    except DataError as error:
        return about | {"headline": ("", "It is too early to tell", "."), "warnings": [str(error)]}
    said = ("headline", "warnings", "verdict", "goal_in_words", "control", "model")
    return about | {name: getattr(found, name) for name in said}
