"""`info`: what is stored, and what each model would cost."""

from collections.abc import Iterator
from datetime import UTC, datetime

from cfsql.engine.base import Row
from cfsql.engine.reporter import counted
from cfsql.parts.base import Neighbourly
from cfsql.parts.graph import Graph
from cfsql.ranking.model import PART_OPTIONS, Model, as_flags, built_in, restored
from cfsql.store import erasure, kinds, results, targets
from cfsql.store.fits import Fitted
from cfsql.tasks.checks import check_needs
from cfsql.tasks.fit import learned_tables
from cfsql.tasks.recommend import Recommender
from cfsql.workspace.local import LocalWorkspace

OPTIONS = {
    name: PART_OPTIONS[name] for name in ("max_degree", "window", "backward", "via", "k", "ridge")
}
Facts = Iterator[tuple[str, object]]


def describe(workspace: LocalWorkspace, model: Model) -> list[Row]:
    """`model` has an item and a user part, with the options that bear on their cost."""
    check_needs(workspace.backend, workspace.log(), model.needs())
    facts = [
        *_sizes(workspace, model),
        *(fact for part in model.neighbourly for fact in _costs(workspace, model, part)),
        *_stored(workspace, model),
        *_of_log(workspace),
        *_fits(workspace),
        *_targets(workspace),
    ]
    return [{"property": name, "value": str(value)} for name, value in facts]


def _sizes(workspace: LocalWorkspace, model: Model) -> Facts:
    store, value, graph = workspace.store, workspace.backend.value, Graph.of(workspace.log())
    yield "database", store.path or "in memory"
    yield "format", store.format_version()
    yield "ratings", store.count("ratings")
    yield "users", value(graph.users.count())
    yield "items", value(graph.items.count())
    yield "titles", store.count("items")
    for part, fact in zip(model.neighbourly, ("items of a user", "users of an item"), strict=True):
        yield f"most {fact}", value(type(part)().kernel(graph).via_facts["largest"])


def _costs(workspace: LocalWorkspace, model: Model, part: Neighbourly) -> Facts:
    kernel, backend = (
        part.kernel(Recommender(workspace, model).graph),
        workspace.backend,
    )
    yield f"{part.as_model()} pairs to count", backend.value(kernel.costs.total("cost"))
    for what, size in part.further_costs(kernel).items():
        yield f"{part.as_model()} {what}", backend.value(size)
    if part.max_degree is not None:
        yield f"{part.as_model()} {kernel.nouns[1]}s left out", kernel.left_out(backend)


def _stored(workspace: LocalWorkspace, model: Model) -> Facts:
    store = workspace.store
    for part in model.neighbourly:
        table = f"{part.side}_neighbours"
        if options := workspace.fits.export(table):
            yield f"{part.side} neighbours", as_flags(built_in(part.as_model(), options))
        else:
            yield f"{part.side} neighbours", "outdated" if store.columns(table) else "not fitted"
    tuned = results.tuned(store)
    yield "tuned", as_flags(restored("tuned", tuned["model"])) if tuned else "not tuned"
    for table in ("recommendations", "evaluations"):
        yield f"saved {table}", store.count(table) if store.columns(table) else 0


def _of_log(workspace: LocalWorkspace) -> Facts:
    store = workspace.store
    store.engine.connection.execute(f"create temp view all_events as from {store.events()}")
    [log], catalogue = workspace.backend.rows(workspace.log().contents), workspace.catalogue()
    has = [name for name in ("ratings", "times", "baskets", "kinds", "quantities") if log[name]]
    yield "events", log["events"]
    yield "events have", ", ".join(has) or "only users and items"
    if log["times"]:
        yield "period", f"{log['earliest']} to {log['latest']}"
    if log["kinds"] or log["quantities"] or log["baskets"] or store.kinds():
        yield "kinds", kinds.in_words(kinds.taken(store.engine, "all_events", store.kinds()))
    if corrected := store.get("kinds"):
        yield "corrected kinds", ",".join(f"{kind}={one}" for kind, one in corrected.items())
    yield "catalogue", ", ".join(catalogue.is_text) if catalogue else "not loaded"


def _fits(workspace: LocalWorkspace) -> Facts:
    fits = workspace.fits.models()
    names = [n if _is_used(workspace, n, fit) else f"{n} (outdated)" for n, fit in fits.items()]
    yield "fitted models", ", ".join(names) or "none"
    for name, fit in fits.items():
        yield f"fit {name}", _described(name, fit)


def _is_used(workspace: LocalWorkspace, name: str, fit: Fitted) -> bool:
    """Whether the fit's data is unchanged, and this release would still make the same tables."""
    if not fit.is_current or fit.settings is None:
        return False
    recommender = Recommender(workspace, restored(name, fit.settings))
    return workspace.fits.has_all(name, learned_tables(recommender).values())


def _targets(workspace: LocalWorkspace) -> Facts:
    yield "targets", ", ".join(targets.published(workspace.store)) or "none"
    yield "erasures", sum(one.is_in_force for one in erasure.noted(workspace.store))


def _described(name: str, fit: Fitted) -> str:
    if fit.settings is None or fit.fitted_at is None:
        return "stored in format 2, without its options; fit it again to make full use of it"
    flags, age = as_flags(restored(name, fit.settings)), datetime.now(UTC) - fit.fitted_at
    if age.days > 0:
        return f"{flags}; {counted(age.days, 'day')} old"
    minutes = max(int(age.total_seconds()) // 60, 0)
    old = counted(minutes, "minute") if minutes < 120 else counted(minutes // 60, "hour")
    return f"{flags}; {old} old"
