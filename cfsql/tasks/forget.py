"""`forget`: erases people from the database, from its bytes, and from what it has published."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from cfsql import serving
from cfsql.engine import scratch
from cfsql.engine.base import Row
from cfsql.engine.reporter import Reporter, counted
from cfsql.errors import CfsqlError, DatabaseError, DataError
from cfsql.ranking.model import Model
from cfsql.serving.target import is_url
from cfsql.store import erasure, results
from cfsql.tasks.fit import fit
from cfsql.workspace.base import Workspace
from cfsql.workspace.local import LocalWorkspace


def forget(workspace: Workspace, ids: Sequence[str]) -> Row:
    """Call it outside a command. The file changes in one step, or not at all."""
    if workspace.store.path is None:
        erased = _erase(workspace, ids, workspace.reporter)
    else:
        with workspace.command():
            erased = _erase_in_a_copy(workspace, ids)
    with workspace.command():
        targets, own = results.published(workspace.store), erasure.own_tables(workspace.store)
        if erasure.is_in_settings(workspace.store, ids):
            workspace.reporter.note(
                "Warning: a stored --learn-from still has one of these ids. Fit that model with "
                "another condition, delete its saved results, and run forget again."
            )
    if unknown := len(set(ids)) - erased["users"]:
        workspace.reporter.note(f"The database had nothing of {counted(unknown, 'user')}.")
    tables = f"your own tables ({', '.join(own)}), " if own else ""
    workspace.reporter.note(
        f"Out of cfsql's reach are {tables}the files that you loaded or wrote, and backups. "
        "Loading an export that still has these people brings them back."
    )
    return erased | {"targets": _erase_published(targets, ids)}


def _erase_in_a_copy(workspace: Workspace, ids: Sequence[str]) -> Row:
    """Deleted text stays in a file's free blocks, so the file is written anew."""
    store, draft = workspace.store, workspace.scratch / "forgetting.duckdb"
    stamp = store.file.stamp()
    try:
        erasure.copy_database(store.engine, draft)
        store.file.release()
        other = LocalWorkspace(draft, workspace.local.resources, Reporter(), workspace.scratch)
        with closing(other):
            erased = _erase(other, ids, workspace.reporter)
            with other.command():
                erasure.replace_file(store, other.store, stamp)
        return erased
    finally:
        scratch.remove(draft)


def _erase(workspace: Workspace, ids: Sequence[str], reporter: Reporter) -> Row:
    """Deletes their rows, and fits again each model that knew them."""
    with workspace.command():
        knowing = workspace.fits.knowing(ids)
        settings = workspace.fits.settings()
        with workspace.store.file.writing(), workspace.store.writing():
            erased = erasure.delete_users(workspace.store, ids)
            workspace.fits.drop(knowing)
    for name in knowing:
        try:
            _fit_again(workspace, name, settings.get(name))
        except DataError as error:
            reporter.note(f"Dropped the tables of the fitted model {name}. {error}")
    return erased


def _fit_again(workspace: Workspace, name: str, settings: Mapping[str, Any] | None) -> None:
    if settings is None:
        raise DataError("Format 2 did not keep its options, so run `cfsql fit` again.")
    with workspace.command():
        fit(workspace, Model.from_saved(name, settings))


def _erase_published(targets: Sequence[str], ids: Sequence[str]) -> int:
    """One target that is out of reach does not keep the people in the others."""
    failures, present = [], [one for one in targets if is_url(one) or Path(one).exists()]
    for target in present:
        try:
            serving.erase_users(target, ids)
        except CfsqlError as error:
            failures.append(str(error))
    if failures:
        raise DatabaseError(
            "The people are gone from the database, but not from all that it has published. "
            f"Run forget again once this is mended: {' '.join(failures)}"
        )
    return len(present)
