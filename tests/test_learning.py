"""The ranker's learning equals plain Python, finds what was planted, and invents nothing."""

import math
import random

import numpy as np
import pandas as pd
import pytest
import reference_ranker as reference

from cfsql.engine.plan import given, step
from cfsql.ranking.ranker import Ranker
from cfsql.tasks.tune import learning


def drawn(appeal, users, candidates=12, hits=2, seed=0):
    """Lists of examples with three terms, whose hits are drawn by their appeal."""
    chance, lists = random.Random(seed), []
    for user in range(users):
        terms = [[chance.gauss(0, 1) for _ in range(3)] for _ in range(candidates)]
        odds = [math.exp(appeal(*one)) for one in terms]
        chosen = set(chance.choices(range(candidates), odds, k=hits))
        weight = 1 / math.sqrt(len(chosen))
        lists.append([(user, at, one, weight * (at in chosen)) for at, one in enumerate(terms)])
    return lists


@pytest.fixture
def backend(shop):
    with shop._workspace.command():
        yield shop._workspace.backend


def table(backend, lists, name="examples"):
    rows = [(*row, sum(weight for *_, weight in rows)) for rows in lists for row in rows]
    columns = ["user_no", "item_no", "terms", "weight", "total"]
    backend.engine.connection.register(name, pd.DataFrame(rows, columns=columns))
    return given(name).columns(*columns).kept()


def learned(backend, lists, trees):
    examples = table(backend, lists)
    linear = Ranker((), tuple(learning.learn_weights(backend, examples, 3).weights))
    return linear, Ranker(
        (), linear.weights, learning.grow_trees(backend, examples, linear, 1, trees)
    )


def scored(backend, ranker, lists):
    rows = backend.rows(ranker.scores(table(backend, lists, "fresh")))
    return {(row["user_no"], row["item_no"]): row["score"] for row in rows}


def gain(backend, ranker, lists):
    """The mean log of how much likelier than chance it finds the hits."""
    scores = scored(backend, ranker, lists)
    hits = [(user, item) for rows in lists for user, item, _, weight in rows if weight]
    return sum(math.log(scores[hit] * len(lists[0])) for hit in hits) / len(hits)


def test_weights_trees_and_scores_equal_plain_python(backend, monkeypatch):
    monkeypatch.setattr(learning, "ROWS", 8)
    monkeypatch.setattr(learning, "_CLOSE_ENOUGH", 1e-12)
    monkeypatch.setattr(learning, "_MOST_STEPS", 25)
    lists = drawn(lambda a, b, c: a - 0.5 * b + a * c, users=40)
    linear, ranker = learned(backend, lists, trees=3)
    assert linear.weights == pytest.approx(reference.best_weights(lists, 5), abs=1e-4)
    expected = reference.grown(lists, linear.weights, 3, rows=8, rate=0.4, penalty=20)
    assert list(ranker.trees) == expected
    scores = scored(backend, ranker, lists)
    for rows in lists:
        wanted = reference.scores([row[2] for row in rows], linear.weights, expected)
        assert [scores[row[:2]] for row in rows] == pytest.approx(wanted)


def test_a_newton_step_solves_its_equations_with_any_terms_left_out(backend):
    lists, weights = drawn(lambda a, b, c: a - b, users=40), [0.3, 0.1, -0.2]
    linear = learning.Linear.at(backend, table(backend, lists), weights)
    rows = sorted(backend.rows(linear.slopes), key=lambda row: row["term"])
    slope, curvature = (
        np.array([row[name] for row in rows]) for name in ("gradient", "curvatures")
    )
    assert slope == pytest.approx(reference.gradient(lists, weights, 5), abs=1e-4)
    assert linear.stepped(0.5) == pytest.approx(
        weights + np.linalg.solve(curvature, slope) / 2, abs=1e-6
    )
    target = (curvature @ weights + slope)[::2]
    assert linear.explained({1, 3}) == pytest.approx(
        target @ np.linalg.solve(curvature[::2, ::2], target) / 2
    )


@pytest.mark.slow
def test_the_trees_find_an_interaction_that_no_sum_can(backend):
    def appeal(a, b, c):
        return 3 * ((a > 0) == (b > 0))

    linear, ranker = learned(backend, drawn(appeal, users=400), trees=12)
    fresh = drawn(appeal, users=200, seed=1)
    assert abs(gain(backend, linear, fresh)) < 0.02
    assert gain(backend, ranker, fresh) > 0.35


@pytest.mark.slow
def test_shuffled_labels_teach_nothing(backend):
    _, ranker = learned(backend, drawn(lambda a, b, c: 0, users=400), trees=8)
    assert -0.06 < gain(backend, ranker, drawn(lambda a, b, c: 0, users=200, seed=1)) < 0.005


def test_a_long_loop_keeps_one_table_and_no_chain(backend):
    state = table(backend, drawn(lambda a, b, c: 0, users=1)).columns("user_no", "item_no").kept()
    state = backend.advance(state, given("nothing"))
    before = backend.engine.value("select count(*) from duckdb_tables() where database_name = 'cf'")
    for _ in range(400):
        state = backend.advance(state.columns("item_no", user_no="user_no + 1"), state)
    assert {row["user_no"] for row in backend.rows(state)} == {400}
    assert not list(state.inputs())
    assert before == backend.engine.value(
        "select count(*) from duckdb_tables() where database_name = 'cf'"
    )


def test_a_sample_grows_to_hold_enough_hits_but_at_most_fivefold(backend):
    def sampled(**sizes):
        return backend.value(step("tasks/tune/sample", test=test, earlier=test, **sizes).count())

    backend.engine.connection.register("one_each", pd.DataFrame({"user_id": map(str, range(2000))}))
    test = given("one_each")
    assert sampled(size=1100, hits=0) == pytest.approx(100, rel=0.2)
    assert sampled(size=1100, hits=300) == pytest.approx(300, rel=0.15)
    assert sampled(size=1100, hits=2000) == pytest.approx(500, rel=0.15)
