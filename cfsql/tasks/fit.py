"""`fit`: computes the tables that a model learns, and stores them with its settings."""

from collections.abc import Mapping
from typing import cast

import duckdb

from cfsql.engine import packing
from cfsql.engine.base import Row
from cfsql.engine.compose import Composer
from cfsql.engine.plan import Relation, Text, step
from cfsql.parts import FALLBACKS
from cfsql.parts.base import Neighbourly, Tables
from cfsql.parts.log import Log
from cfsql.parts.recipients import Recipients
from cfsql.ranking.model import MODELS, Model, Single, as_options, saved
from cfsql.ranking.rules import Rules
from cfsql.store.fits import Export, Fit, Learned, quoted, stored_name
from cfsql.tasks.ids import typed
from cfsql.tasks.recommend import Recommender
from cfsql.tasks.recommend.rule_reader import tables_for_rules
from cfsql.tasks.recommend.words import Words
from cfsql.tasks.similar import similar
from cfsql.workspace.base import working_copy
from cfsql.workspace.local import LocalWorkspace

_WITH_MACROS = "itemcf"  # the fit that the macros answer from


def fit(workspace: LocalWorkspace, model: Model, own_name: str | None = None) -> list[Row]:
    """A fit under a name of its own leaves the macros and the tables of neighbours alone."""
    name = own_name or model.name
    recommender = Recommender(workspace, model)
    is_shown = name in MODELS
    by_side = {part.side: part for part in reversed(model.neighbourly) if part.is_exported}
    exported = [by_side[side] for side in sorted(by_side) if is_shown]
    for part in exported:
        workspace.store.check_ours(f"{part.side}_neighbours")
    tables = {
        stored_name(name, table): Learned(relation, working_copy(workspace, relation))
        for table, relation in learned_tables(recommender).items()
    }
    exports = [_export(recommender, part) for part in exported]
    macros = _macros(recommender, tables) if name == _WITH_MACROS else {}
    rows = workspace.fits.save(
        Fit(name, saved(model) | {"split": model.chosen_on}, tables, exports, macros)
    )
    shown: list[Row] = [{"table": one.name, "k": one.k, "rows": one.size} for one in exports]
    return shown or [{"table": f"cfsql_fit ({name})", "k": model.k, "rows": rows}]


def learned_tables(recommender: Recommender, for_any_request: bool = False) -> Tables:
    """By name, and each once. `for_any_request` adds what would else be read from the events."""
    model, log = recommender.model, recommender.graph.log
    fallbacks = [name for name in FALLBACKS if not any(FALLBACKS[name]().needs())]
    has_times = for_any_request and bool(recommender.data.backend.value(log.contents["times"]))
    if has_times:
        fallbacks = list(FALLBACKS)
    ranking = recommender.ranking(Recipients.everyone(recommender.graph), Rules())
    tables = ranking.tables(tuple(fallbacks))
    if for_any_request or any(model.needs()) or model.learn_from:
        tables["contents"] = log.contents.kept()
    if any(part.event_weights for part in model.parts.values()):
        tables["kinds"] = log.kinds
    if for_any_request:
        tables |= Words(recommender.ids, ranking).tables() | recommender.likeness.tables()
        tables |= tables_for_rules(recommender.graph, has_times)
    first_names: dict[str, str] = {}
    return {n: one for n, one in tables.items() if first_names.setdefault(one.recipe, n) == n}


def _export(recommender: Recommender, part: Neighbourly) -> Export:
    kernel, backend = part.kernel(recommender.graph), recommender.data.backend
    rows = step(
        "tasks/show/neighbour_rows",
        neighbours=packing.unpacked(recommender.finder.of_all(kernel)),
        numbers=kernel.numbers,
        source_id=Text(f"{part.side}_id"),
    ).kept()
    learned, size = Learned(rows, backend.table(rows)), backend.value(rows.count())
    weighting = as_options(Single.of_part(part.for_neighbours()))
    return Export(f"{part.side}_neighbours", learned, size, part.k, weighting)


def _macros(recommender: Recommender, tables: Mapping[str, Learned]) -> dict[str, str]:
    """The plans of three requests as SQL, with a macro's parameters for the ids and for N."""
    rules, ids = Rules(n=cast(int, Text("n"))), typed(Text("[who]"))
    cart = step("parts/data/cart", items=Text("cart"), user_id="").requested()
    graph, [part] = recommender.graph, recommender.model.neighbourly
    plans = {"similar_items(who, n := 10)": similar(recommender, part, ids, rules, False, True)}
    for call, recipients in {
        "recommend(who, n := 10)": Recipients.of_known(graph, ids, "id", "few"),
        "recommend_for(cart, n := 10)": Recipients.of_visitors(graph, cart, Log.of(cart), "few"),
    }.items():
        ranking = recommender.ranking(recipients, rules)
        plans[call] = recommender.answers.recommendations(ranking, ranking.lists())
    names = {one.relation.recipe: quoted(name) for name, one in tables.items()}

    def written(plan: Relation) -> str:
        value = recommender.data.backend.value
        composer = Composer(lambda one: names.get(one.recipe), value, placeholder=_literal)
        # Another client attaches the file under a name of its own.
        return composer.statement(plan).text.replace(" store.items ", " items ")

    return {call: written(plan) for call, plan in plans.items()}


def _literal(name: str, value: object) -> str:
    """A macro cannot hold a bound value, so DuckDB itself writes it as a constant."""
    if isinstance(value, list):
        return f"[{', '.join(_literal(name, one) for one in value)}]"
    constant = f"({duckdb.ConstantExpression(value)})"
    return f"cast('{value!r}' as double)" if isinstance(value, float) else constant
