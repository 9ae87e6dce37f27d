"""`fit`: computes every table that a model's answers read, and stores them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import duckdb

from cfsql.engine.base import Row
from cfsql.engine.compose import Composer
from cfsql.engine.plan import Relation, Text, step, tables_behind
from cfsql.models.audience import Audience
from cfsql.models.graph import Graph
from cfsql.models.neighbours import Finder
from cfsql.models.rules import Limits, Rules
from cfsql.models.settings import Model
from cfsql.store.fits import Export, Fit, stored_name
from cfsql.tasks.data import Data, typed
from cfsql.tasks.recommend import Server, Whom
from cfsql.tasks.similar import compared_by, similar

if TYPE_CHECKING:
    from cfsql.workspace.local import Workspace


def whole_server(data: Data, model: Model) -> Server:
    """One that reads all neighbours, whoever is asking."""
    return Server(data, model, shared_finder=Finder(data.backend, finds_all=True))


def tables_of(server: Server, fallbacks: tuple[str, ...] = ("popular",)) -> list[Relation]:
    """Those that any request of this model reads, found from the plans of some made-up ones."""
    return tables_behind(_requests(server, fallbacks))


def _requests(server: Server, fallbacks: tuple[str, ...]) -> Iterator[Relation]:
    model, graph = server.model, server.graph
    for whom in (Whom(users=[""]), Whom(items=[""])):
        for rules in (Rules(), *(Rules(exclude=[""], fallback=one) for one in fallbacks)):
            ranking = server.ranking(server.audience(whom, rules), rules)
            for filling in (ranking, replace(ranking, limits=Limits())):
                yield server.answers.recommendations(filling, filling.reasons(best_only=True), True)
    for side, parts in (("item", {"item", "content"}), ("user", {"user"})):
        yield server.ids.matches(side, "")
        if parts & model.parts.keys():
            comparing = server.anew(compared_by(model, side))
            yield similar(comparing, typed([""]), Rules(), within_k=False, is_one=True)
    if any(model.needs()):
        yield graph.log.contents.kept()
    if any(part.event_weights for part in model.parts.values()):
        yield step("runtime/kinds", events=graph.log.events).kept()


def fit(workspace: "Workspace", model: Model) -> list[Row]:
    server, backend, fits = whole_server(workspace, model), workspace.backend, workspace.fits
    sides = [side for side in ("item", "user") if side in model.parts]
    for side in sides:
        workspace.store.check_ours(f"{side}_neighbours")
    server.check_data(Rules())
    tables = {relation: backend.table(relation) for relation in tables_of(server)}
    exports = [_export(server, side) for side in sides]
    macros = _macros(server) if model.name == "itemcf" else {}
    rows = fits.save(Fit(model, tables, exports, macros))
    inner = {"table": f"cfsql_fit ({model.name})", "k": model.k, "rows": rows}
    return [export.row() for export in exports] or [inner]


def _export(server: Server, side: str) -> Export:
    part, backend = server.model.parts[side], server.data.backend
    rows = step(
        "tasks/show/neighbour_rows",
        neighbours=step("runtime/unpacked", packed=server.finder.of_all(server.graph, part)),
        numbers=server.graph.numbers(side),
        source_id=Text(f"{side}_id"),
    ).kept()
    # By itself the part does not depend on the catalogue, though a blend may number its items.
    alone = Graph.of(server.graph.log, None, Model(parts={side: part}))
    origins = Finder(backend).of_all(alone, part).origins
    size = backend.rows(step("runtime/count", entries=rows))[0]["size"]
    return Export(part, backend.table(rows), size, origins)


def _macros(server: Server) -> dict[str, str]:
    """The plans of three requests as SQL, with a macro's parameters for the ids and for N."""
    rules = Rules(n=cast(int, Text("n")))
    ids = typed(Text("[who]"))
    cart = step("extras/cart", items=Text("cart")).requested()
    plans = {"similar_items(who, n := 10)": similar(server, ids, rules, False, is_one=True)}
    for call, audience in {
        "recommend(who, n := 10)": Audience.of_known(server.graph, ids, "id", "few"),
        "recommend_for(cart, n := 10)": server.visitors(cart, rules, "few"),
    }.items():
        ranking = server.ranking(audience, rules)
        plans[call] = server.answers.recommendations(ranking, ranking.lists(), reasons=False)
    value = server.data.backend.value
    texts = {
        call: Composer(stored_name, value, placeholder=lambda _, given: _literal(given))
        .statement(plan)
        .text
        for call, plan in plans.items()
    }
    # Another client attaches the file under a name of its own.
    return {call: text.replace(" store.items ", " items ") for call, text in texts.items()}


def _literal(value: object) -> str:
    """A macro cannot hold a bound value, so DuckDB itself writes it as a constant."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    constant = f"({duckdb.ConstantExpression(value)})"
    return f"cast('{value!r}' as double)" if isinstance(value, float) else constant
