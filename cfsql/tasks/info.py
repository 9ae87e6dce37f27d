"""`info`: what is stored, and what each model would cost."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cfsql.engine.base import Row
from cfsql.engine.plan import count, step
from cfsql.models.graph import Graph
from cfsql.models.neighbours import Kernel
from cfsql.models.settings import Model, Part
from cfsql.store.results import tuned
from cfsql.tasks.checks import check_needs

if TYPE_CHECKING:
    from cfsql.workspace.local import Workspace

OPTIONS = {name: Part.declared()[name] for name in ("max_degree", "window", "backward", "via")}


def describe(workspace: "Workspace", model: Model) -> list[Row]:
    """`model` has an item and a user part, with the options that bear on their cost."""
    store, value, log = workspace.store, workspace.backend.value, workspace.log()
    check_needs(workspace.backend, log, model.needs())
    graph = Graph.of(log, None)
    plain = {side: Kernel.of(graph, Part(side)).via_facts for side in model.parts}
    facts: dict[str, object] = {
        "database": store.path or "in memory",
        "format": store.format_version(),
        "ratings": store.count("ratings"),
        "users": value(count(graph.users)),
        "items": value(count(graph.items)),
        "titles": store.count("items"),
        "most items of a user": value(plain["item"]["largest"]),
        "most users of an item": value(plain["user"]["largest"]),
    }
    for (side, part), via in zip(model.parts.items(), ("user", "item"), strict=True):
        kernel = Kernel.of(Graph.of(log, None, model), part)
        pairs = step("runtime/total_cost", costs=kernel.costs)["cost"]
        facts[f"{side}cf pairs to count"] = value(pairs)
        if part.max_degree is not None:
            every = replace(kernel, part=replace(part, max_degree=None)).via_facts
            left_out = value(every["vias"]) - value(kernel.via_facts["vias"])
            via = "step" if part.window else part.via if side == "item" else via
            facts[f"{side}cf {via}s left out"] = left_out
    for side in model.parts:
        fitted = workspace.fits.neighbours(side)
        unusable = "outdated" if store.columns(f"{side}_neighbours") else "not fitted"
        facts[f"{side} neighbours"] = Model(parts={side: fitted}).as_flags() if fitted else unusable
    best = tuned(store)
    facts["tuned"] = best[0].as_flags() if best else "not tuned"
    for table in ("recommendations", "evaluations"):
        facts[f"saved {table}"] = store.count(table) if store.columns(table) else 0
    facts |= _of_log(workspace)
    return [{"property": name, "value": str(value)} for name, value in facts.items()]


def _of_log(workspace: "Workspace") -> dict[str, object]:
    [log], catalogue = workspace.backend.rows(workspace.log().contents), workspace.catalogue()
    has = [name for name in ("ratings", "times", "baskets", "kinds", "quantities") if log[name]]
    fitted = [name + " (outdated)" * (not holds) for name, holds in workspace.fits.models().items()]
    return {
        "events": log["events"],
        "events have": ", ".join(has) or "only users and items",
        **({"period": f"{log['earliest']} to {log['latest']}"} if log["times"] else {}),
        "catalogue": ", ".join(catalogue.is_text) if catalogue else "not loaded",
        "fitted models": ", ".join(fitted) or "none",
    }
