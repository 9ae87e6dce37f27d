"""Where no database keeps erasures, as on Spark, the target's are applied to the log each time."""

from datetime import UTC, datetime, timedelta
from typing import Any, cast

from cfsql.engine.plan import step
from cfsql.parts.log import Log
from cfsql.serving import erasure
from cfsql.serving.target import Target
from cfsql.workspace.base import Workspace

_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


class _WithLog:
    """A workspace in all but its log."""

    def __init__(self, workspace: Workspace, log: Log) -> None:
        self._workspace, self._log = workspace, log

    def log(self, may_be_empty: bool = False) -> Log:
        return self._log

    def __getattr__(self, name: str) -> Any:
        return getattr(self._workspace, name)


def without_erased(workspace: Workspace, target: Target) -> Workspace:
    """An erased person's events then count in no one's list."""
    erasures = [one for one in erasure.noted(target) if one.is_in_force]
    if not erasures:
        return workspace
    log = workspace.log()
    events = step(
        "tasks/publish/unerased",
        events=log.events,
        keys=[one.key for one in erasures],
        digests=[one.digest for one in erasures],
        times=[(one.erased_at - _EPOCH) // _TICK for one in erasures],
    )
    return cast(Workspace, _WithLog(workspace, log.with_events(events.kept())))
