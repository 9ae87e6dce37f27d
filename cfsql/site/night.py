"""`sync`: the whole night. The database and the site both change in one step, or not at all."""

from typing import Any

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.serving import nights, target_at, trial
from cfsql.serving.target import Target
from cfsql.site.learning import Learner
from cfsql.site.placements import Prepared
from cfsql.site.settings import Site
from cfsql.site.shop import Shop, not_products
from cfsql.store import results
from cfsql.tasks import targets
from cfsql.tasks.load import load
from cfsql.tasks.publish import publish
from cfsql.workspace.local import LocalWorkspace

_MODELS = "site_models"  # in the database's cfsql_meta


def sync(site: Site, workspace: LocalWorkspace, force: bool) -> list[Row]:
    """Returns a row for each placement."""

    def waiting() -> None:
        workspace.reporter.note("Another sync is running. This one starts when it ends.")

    with target_at(site.target) as target, nights.night(target, waiting=waiting) as night:
        targets.join(workspace, target)  # before the draft: a refused night keeps erasures
        with workspace.store.drafted():
            _take_in(site, workspace, target)
            with workspace.command():
                sizes = _publish(site, workspace, target, force, night.details)
        if site.trial:
            trial.set_standing(target, **site.trial)
        else:
            trial.end_standing(target)
        night.message = f"Published {counted(len(sizes), 'placement')}."
    return sizes


def _take_in(site: Site, workspace: LocalWorkspace, target: Target) -> None:
    for one in site.loads:
        load(workspace, one)
    targets.join(workspace, target)  # on the first night there was no database to tell before
    targets.take_recorded(workspace, target)


def _publish(
    site: Site, workspace: LocalWorkspace, target: Target, force: bool, details: dict[str, Any]
) -> list[Row]:
    shop = Shop(workspace, _left_out(site, workspace), site.loads)
    placements = [Prepared.of(site.file, spec, shop) for spec in site.placements]
    learner = Learner(shop, workspace.store.get(_MODELS) or {})
    placements = [one.taught(learner) for one in placements]
    details["events"] = shop.backend.value(shop.log().events.count())
    details["placements"] = [one.described() for one in placements]
    sizes: list[Row] = publish(shop, [one.entry for one in placements], target, force=force)
    details |= {name: max(row[name] for row in sizes) for name in ("users", "items")}
    details["published_at"] = str(target.publication()["published_at"])
    with results.writing(workspace.store):
        workspace.store.set(_MODELS, learner.stored | learner.used)
    return sizes


def _left_out(site: Site, workspace: LocalWorkspace) -> list[str]:
    if site.not_products is not None:
        return site.not_products
    if found := [row["item_id"] for row in not_products(Shop(workspace, (), site.loads))]:
        workspace.reporter.note(
            f"Left out as no products: {', '.join(found)}. The key not_products sets that list."
        )
    return found
