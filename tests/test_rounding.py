"""Each rounding in the kernel is needed: with it a step ignores noise, and without it it does not.

The noise is the order of the input rows for a sum, and a float's last bits for a tie.
"""

import re
from dataclasses import replace

import pandas as pd
import pytest
from support import clustered, frame, shop_log, tag_frame

import cfsql
from cfsql.engine import plan, sqlfiles
from cfsql.engine.plan import Relation, given
from cfsql.parts.item import ItemCF
from cfsql.ranking.model import built_in
from cfsql.ranking.rules import Rules
from cfsql.tasks.recommend import Recommender, Whom

BARE = {"on_grid": "coalesce(", "exact_sum": "sum(", "significant": "("}
CALL = re.compile(rf"\b({'|'.join(BARE)})\(")
PLACES = [
    (name, at, call[1])
    for folder in ("engine", "parts", "parts/data", "parts/kernel", "ranking", "tasks/show")
    for path in sorted((sqlfiles.SQL_FOLDER / folder).glob("*.sql"))
    if (name := f"{folder}/{path.stem}") != "engine/macros"
    for at, call in enumerate(CALL.finditer(sqlfiles.read(name)))
]
WEIGHTED = {
    **{"mix": "item=1,again=1,popular=1,trending=1", "similarity": "bm25", "weight": "quantity"},
    **{"recency": 0.7, "trend": 1, "loyalty": 1, "slow_half_life": 30},
}


def steps_of(db, model, options, rules):
    """The first step of each file in the plans of a model, with its inputs computed."""
    workspace, found = db._workspace, {}
    server = Recommender(workspace, built_in(model, options))
    ranking = server.ranking(server.recipients(Whom(), rules), rules)
    waiting = [
        server.answers.explanations(ranking, ranking.contributions()),
        ranking.reasoned(),
    ]
    waiting, visited = [*waiting, ranking.filled(ranking.lists())], set()
    while waiting:
        if (step := waiting.pop()).recipe not in visited:
            visited.add(step.recipe)
            found.setdefault(step.query.file, []).append(step)
            waiting += step.inputs()
    return workspace, found | variety_steps()


def variety_steps():
    """With inputs of their own, in which every two items have many traits in common."""

    def rows(columns, first, second, where="true"):
        ranges = f"range({first}) as one (a), range({second}) as other (b)"
        return given(f"(select {columns} from {ranges} where {where})")

    lists = rows("a as user_no, b as item_no, b + 1 as rank, 1::double as score", 3, 8)
    viewed = rows("a as user_no, b + 8 as item_no", 1, 9)
    traits = rows("a as item_no, b as via, hash(a, b) % 997 / 3000 as weight", 17, 20)
    attributes = rows("a as item_no, b as attribute", 40, 30, "hash(a, b) % 40 < b")
    alike = {"lists": lists, "marks": traits, "traits": traits}
    steps = [
        plan.step("ranking/profiles", attributes=attributes),
        plan.step("ranking/list_likeness", **alike),
        plan.step("ranking/varied", viewed=viewed, variety=0.7, pool=8, n=4, **alike),
    ]
    return {step.query.file: [step] for step in steps}


@pytest.fixture(scope="module")
def plans():
    with cfsql.connect(threads=1) as sums, cfsql.connect(threads=1) as ties:
        events = pd.DataFrame(shop_log(1, users=8, items=30, baskets=300))
        events = events.assign(quantity=events.quantity * 0.1 + events.index % 7 / 30)
        some = events[::9]
        returns = [some.assign(quantity=-some.quantity / share) for share in (3, 5, 7, 11)]
        more_lines = [events[1::9].assign(quantity=share / 7) for share in (1, 2, 3, 5)]
        sums.load(pd.concat([events, *returns, *more_lines]))
        # An aggregate in an array would put its rows in one order, whatever their order was before.
        sums._workspace.local.connection.execute("set global perfect_ht_threshold = 0")
        ties.load(
            frame(clustered(20, 20)).assign(time=10**9),
            catalogue=tag_frame({str(n): ("a", "b", "ab", "c")[n // 5] for n in range(20)}),
        )
        rules = Rules.of({"n": 8, "max_per": "tags=1", "fallback": "popular"})
        with sums._workspace.command(), ties._workspace.command():
            plain = {"k": 10, "alpha": 0, "beta": 0}
            yield {
                "sums": steps_of(sums, "blend", WEIGHTED, Rules()),
                "ties": steps_of(ties, "itemcf", plain, rules),
            }


def outcomes(workspace, step, query, is_sum):
    """What the step gives under each of a few noises."""
    backend, found = workspace.backend, set()
    for seed in range(12 if step.name == "trends" else 5):  # one quotient hides most noise
        arguments = dict(step.arguments)
        for name in query.inputs:
            table = backend.table(replace(arguments[name], kind="kept", job=None))
            columns = workspace.local.connection.table(table).columns
            noise = f"(1 + (hash(rowid, {seed}) % 3)::int * 2.3e-16)"
            floats = {"score", "similarity", "contribution"} & set(columns)
            shown = [
                f'"{c}" * {noise} as {c}' if c in floats and not is_sum else f'"{c}"'
                for c in columns
            ]
            order = f"order by hash(rowid, {seed}) offset 0"
            arguments[name] = given(f"(select {', '.join(shown)} from {table} {order})")
        noisy = Relation(step.name, query, arguments, "noisy", frozenset())
        if step.name == "votes":  # they are rounded for the next step's sum
            noisy = plan.step("parts/kernel/scores", votes=noisy, highest=99)
        if step.name == "varied" and not is_sum:  # its choices show only in the order of the list
            noisy = plan.step("parts/kernel/lists", scores=noisy, n=4)
        is_whole = is_sum or step.name == "fillers"  # whose negative scores are places
        rows = [
            repr(
                [v for v in row.values() if type(v) is not float or (is_whole and is_sum | (v < 0))]
            )
            for row in backend.rows(noisy)
        ]
        found.add(repr(rows if step.name == "explanations" else sorted(rows)))
    return found


@pytest.mark.parametrize(("file", "at", "macro"), PLACES)
def test_a_rounding_is_enough_and_is_needed(plans, monkeypatch, file, at, macro):
    is_sum = macro != "significant"
    workspace, found = plans["sums" if is_sum else "ties"]
    text = sqlfiles.read(file)
    call = list(CALL.finditer(text))[at]
    bare = text[: call.start()] + BARE[macro] + text[call.end() :]
    read = sqlfiles.read
    monkeypatch.setattr(sqlfiles, "read", lambda name: bare if name == file else read(name))
    mutant = sqlfiles.query.__wrapped__(
        file, ItemCF(similarity="bm25" if is_sum else "cosine").measure
    )
    assert all(len(outcomes(workspace, step, step.query, is_sum)) == 1 for step in found[file])
    if file == "ranking/profiles":  # its window sorts the rows, so only threads could reorder them
        return
    if file == "parts/data/heat" and at > 0:  # these terms are decimals already
        return
    assert any(len(outcomes(workspace, step, mutant, is_sum)) > 1 for step in found[file])
