"""What passes between the database and a target, besides a publication.

Call each function outside a command.
"""

from cfsql.engine.reporter import counted
from cfsql.ingest.merge import Load
from cfsql.serving import erasure as theirs
from cfsql.serving.target import Target
from cfsql.store import erasure, results, targets
from cfsql.tasks.erase import adopt
from cfsql.workspace.local import LocalWorkspace


def join(workspace: LocalWorkspace, target: Target) -> None:
    """Before a publication: notes the target for `forget`, and carries erasures both ways."""
    store = workspace.store
    if not store.file.exists():
        return
    with workspace.command(create=True):
        if not store.columns("cfsql_meta"):
            return
        if (address := targets.normal(target.name)) not in targets.published(store):
            with results.writing(store):
                targets.set_published(store, [*targets.published(store), address])
        ours = erasure.noted(store)
    theirs.adopt(target, ours)
    take_erasures(workspace, target)


def take_recorded(workspace: LocalWorkspace, target: Target) -> dict[str, int]:
    """Takes the erasures, events and merges that are new in the target. Writes nothing there."""
    if not target.is_ours():
        return {"rows": 0}
    take_erasures(workspace, target)
    with workspace.command(create=True):
        return workspace.load(Load(append=True, target=target))


def take_erasures(workspace: LocalWorkspace, target: Target) -> None:
    if users := adopt(workspace, theirs.noted(target))["users"]:
        workspace.reporter.note(f"Erased {counted(users, 'user')} whom {target.name} has erased.")
