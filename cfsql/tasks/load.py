"""`load`: of files, of a database's rows, or of the events that a target has recorded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike, fspath

from cfsql.errors import UsageError
from cfsql.ingest.merge import Load
from cfsql.ingest.options import Selection
from cfsql.ingest.sources import POSTGRES, is_database, label_of
from cfsql.workspace.base import Workspace
from cfsql.workspace.local import with_database


def load(workspace: Workspace, request: Load) -> dict[str, int]:
    """Call it outside a command. Returns the counts."""
    with prepared(workspace, request) as ready, workspace.command(create=True):
        return workspace.load(ready)


@contextmanager
def prepared(workspace: Workspace, request: Load) -> Iterator[Load]:
    """Outside a command. If the source is a target, takes its erasures and yields a load of it."""
    if (address := _whole_database(request)) is None:
        yield request
        return
    from cfsql.serving import target_at
    from cfsql.tasks.targets import take_erasures

    with target_at(address) as target:
        if target.is_ours():
            if not request.append:
                raise UsageError(
                    f"{label_of(address)} has a published model. Pass --append to add the events "
                    "that it has recorded to yours, or choose other rows with --table or --query."
                )
            take_erasures(with_database(workspace), target)
            request = replace(request, sources=(), replace=(), target=target)
        yield request


def _whole_database(request: Load) -> str | None:
    """The address of the only source, if that is a database and no rows of it are chosen."""
    if len(request.sources) != 1 or request.selection != Selection():
        return None
    [source] = request.sources
    if not isinstance(source, str | PathLike) or not is_database(source):
        return None
    return POSTGRES.sub("postgresql://", fspath(source))
