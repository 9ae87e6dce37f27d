"""`forget`: erases people from the database, from its bytes, and from what it has published.

Call each function outside a command.
"""

from collections.abc import Callable, Sequence

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.errors import CfsqlError, DatabaseError, UsageError
from cfsql.ingest.sources import without_secrets
from cfsql.serving import erasure as theirs
from cfsql.serving import target_at
from cfsql.serving.erasure import Erasure
from cfsql.serving.target import Target
from cfsql.store import erasure, results, targets
from cfsql.tasks.erase import adopt
from cfsql.workspace.local import LocalWorkspace


def forget(workspace: LocalWorkspace, ids: Sequence[str]) -> Row:
    """The targets come first, since they know of visitors whom the database has yet to merge."""
    store, note = workspace.store, workspace.reporter.note
    with workspace.command():
        addresses = targets.published(store)
    noted: list[Erasure] = []

    def erase_from(target: Target) -> None:
        theirs.erase(target, ids, thorough=True)
        noted.extend(theirs.noted(target))

    failures = _in_each(addresses, erase_from)
    with workspace.command():
        erasures = erasure.of_people(store, ids, noted)
    erased = adopt(workspace, [*erasures, *noted])
    with workspace.command():
        own = erasure.own_tables(store)
        if erasure.is_in_settings(store, ids):
            note(
                "Warning: a stored --learn-from still has one of these ids. Fit that model with "
                "another condition, delete its saved results, and run forget again."
            )
    if (unknown := len(set(ids)) - erased["users"]) > 0:
        note(f"The database had nothing of {counted(unknown, 'user')}.")
    tables = f"your own tables ({', '.join(own)}), " if own else ""
    note(f"Out of cfsql's reach are {tables}the files that you loaded or wrote, and backups.")
    _report("The people are gone from the database, but not from", failures)
    return erased | {"targets": len(addresses)}


def lift(workspace: LocalWorkspace, ids: Sequence[str]) -> Row:
    """Lets the people's earlier events be loaded and recorded again."""
    with workspace.command():
        addresses = targets.published(workspace.store)
        liftings = erasure.liftings(workspace.store, ids)
    erasures, lifted = [one for some in liftings.values() for one in some], set(liftings)

    def lift_in(target: Target) -> None:
        lifted.update(theirs.erased_among(target, ids))
        theirs.lift(target, ids)

    failures = _in_each(addresses, lift_in)
    adopt(workspace, erasures)
    _report("The erasure is lifted in the database, but not in", failures)
    return {"users": len(lifted), "events": 0, "targets": len(addresses)}


def drop_target(workspace: LocalWorkspace, address: str) -> Row:
    """The target itself is left as it is."""
    store, address = workspace.store, targets.normal(without_secrets(address))
    with workspace.command(), results.writing(store):
        if address not in (known := targets.published(store)):
            listed = f"Its targets are {', '.join(known)}." if known else "It has none."
            raise UsageError(f"{address} is no target of {store.name}. {listed}")
        known.remove(address)
        targets.set_published(store, known)
    workspace.reporter.note(f"forget no longer reaches {address}, until you publish there again.")
    return {"users": 0, "events": 0, "targets": len(known)}


def _in_each(addresses: Sequence[str], action: Callable[[Target], None]) -> dict[str, str]:
    """One target that is out of reach does not hold up the others. Returns the failures."""
    failures = {}
    for address in addresses:
        try:
            with target_at(address) as target:
                action(target)
        except CfsqlError as error:
            failures[address] = str(error)
    return failures


def _report(opening: str, failures: dict[str, str]) -> None:
    if failures:
        raise DatabaseError(
            f"{opening} {' and '.join(failures)}. {' '.join(failures.values())} Run the command "
            "again once this is mended. For a target that is gone for good, run `cfsql forget "
            "--drop-target TARGET`."
        )
