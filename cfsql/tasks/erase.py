"""Takes erasures into the database: no row, fitted model or byte keeps the people."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from cfsql.engine.base import Row
from cfsql.errors import DataError
from cfsql.ranking.model import restored
from cfsql.store import erasure, results
from cfsql.tasks.fit import fit
from cfsql.workspace.local import LocalWorkspace

if TYPE_CHECKING:
    from cfsql.serving.erasure import Erasure


def adopt(workspace: LocalWorkspace, erasures: Iterable["Erasure"]) -> Row:
    """Call it outside a command. The file changes in one step, and only if it lacks one of these.

    Returns how many users and events it had of them.
    """
    store, erased = workspace.store, {"users": 0, "events": 0}
    with workspace.command(create=True):
        known = {one.digest: one for one in erasure.noted(store)}
    news = [one for one in erasures if _is_news(one, known.get(one.digest))]
    if any(one.is_in_force for one in news):
        with store.drafted():
            erased = _erase(workspace, news)
            store.scrub()
    elif news:
        with workspace.command(create=True), results.writing(store):
            erasure.note(store, news)
    return erased


def _is_news(given: "Erasure", known: "Erasure | None") -> bool:
    if known is None or given.erased_at > known.erased_at:
        return True
    return bool(given.lifted_at and not (known.lifted_at and known.lifted_at >= given.lifted_at))


def _erase(workspace: LocalWorkspace, erasures: list["Erasure"]) -> Row:
    """Deletes the people's rows, and fits again each model that knew them."""
    store = workspace.store
    with workspace.command(write=True, create=True), store.writing():
        fits, settings = workspace.fits, workspace.fits.settings()
        erasure.note(store, erasures)
        erased = erasure.carry_out(store, [(table, "id") for table in fits.tables_of_users()])
        fits.drop(knowing := fits.knowing("erased"))
    for name in knowing:
        try:
            if name not in settings:
                raise DataError("Format 2 did not keep its options, so run `cfsql fit` again.")
            model = restored(name, settings[name])
            with workspace.command():
                fit(workspace, replace(model, chosen_on=settings[name].get("split")))
        except DataError as error:
            workspace.reporter.note(f"Dropped the tables of the fitted model {name}. {error}")
    return erased
