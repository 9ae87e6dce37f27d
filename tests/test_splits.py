"""Splits cut events, and nothing that is held out reaches a model."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import draw
from support import frame, records, shop_log

from cfsql import DataError
from cfsql.ranking.model import built_in
from cfsql.ranking.rules import Rules
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.splits import Split, hold_out

CUT = 1_700_000_000 + 30 * 43_200
AT = str(pd.Timestamp(CUT, unit="s"))
MODEL = {"mix": "item=1,user=1,trending=1", "weight": "quantity", "recency": 1, "trend": 1}


def lists_after_the_cut(db, events, split, via):
    db.load(pd.DataFrame(events))
    workspace = db._workspace
    with workspace.command():
        train = hold_out(workspace.backend, workspace.log(), Split.of(split)).train
        server = Recommender(workspace, built_in("blend", MODEL | {"via": via}), training=train)
        return workspace.backend.rows(server.recommend(Whom(), Rules(), reasons=False)[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("split", "is_test"),
    [
        ({"at": AT}, lambda event: event.time >= CUT),
        ({"split": "visits", "at": AT}, lambda event: event.time >= CUT),
        ({}, lambda event: event.user and draw(0, event.user, event.item) < 0.2),
    ],
    ids=["time", "visits", "random"],
)
@settings(max_examples=2)
@given(st.integers(0, 10**6), st.sampled_from(["user", "basket"]))
def test_other_test_events_change_no_list(db, split, is_test, seed, via):
    train = [event for event in shop_log(seed) if not is_test(event)]
    others = ([e for e in shop_log(seed + n, 25, 20, 150) if is_test(e)] for n in (1, 2))
    first, second = (lists_after_the_cut(db, train + test, split, via) for test in others)
    assert first == second != []


@pytest.mark.sweep
@pytest.mark.parametrize("more", [{}, {"include_seen": True}, {"liked": 3}], ids=str)
def test_a_cut_at_a_date_equals_two_files(db, recorder, more):
    events = pd.DataFrame(shop_log(7, baskets=60))
    db.load(events)
    whole = db.evaluate("blend", split="time", at=AT, **MODEL, **more)
    assert any(f"The cut-off is {AT}" in note for note in recorder.notes)
    db.load(events[events.time < CUT])
    assert whole.equals(db.evaluate("blend", test=events[events.time >= CUT], **MODEL, **more))


def timed(*rows):
    return pd.DataFrame([(u, i, 10**9 + t) for u, i, t in rows], columns=["user", "item", "time"])


@pytest.mark.sweep
@pytest.mark.parametrize("split", [{"split": "last"}, {"split": "time", "fraction": 0.4}], ids=str)
def test_a_repeat_stays_in_the_history(db, recorder, split):
    db.load(timed(("a", "x", 1), ("a", "y", 2), ("a", "x", 9), ("b", "x", 1), ("b", "y", 9)))
    [fresh] = records(db.evaluate("itemcf", n=1, **split))
    assert (fresh["users"], fresh["recall"]) == (1, 100)
    assert any("Left out 1 test pair that the user had" in note for note in recorder.notes)
    [repeats] = records(db.evaluate("again", n=2, **split))
    assert (repeats["users"], repeats["recall"]) == (2, 50)


def test_visits_predict_each_event_from_those_before_it(db):
    db.load(
        timed(
            *[("a", "x", 1), ("a", "y", 2), ("b", "y", 3), ("b", "z", 4), ("c", "y", 5)],
            *[("c", "z", 6), ("new", "x", 7), ("new", "y", 8), ("new", "w", 9)],
        )
    )
    # From x it finds y. From x and y it offers z, and misses w.
    [row] = records(db.evaluate("itemcf", split="visits", fraction=0.25, n=1))
    assert (row["users"], row["no_history"], row["recall"], row["precision"]) == (2, 0, 50, 50)


def test_dislikes_and_returns_in_a_test_file_are_no_hits(db):
    db.load(frame([("a", "x"), *(("b", item) for item in "xyzw")]).assign(rating=5))
    rows = [("a", "y", 5, 1), ("a", "z", 1, 1), ("a", "w", 5, 1), ("a", "w", 5, -1)]
    test = pd.DataFrame(rows, columns=["user", "item", "rating", "quantity"])
    assert db.evaluate("itemcf", test=test).precision[0] == pytest.approx(200 / 3)
    assert db.evaluate("itemcf", test=test, liked=4).precision[0] == pytest.approx(100 / 3)


def test_equal_times_cannot_be_cut(db):
    db.load(timed(("a", "x", 1), ("a", "y", 1), ("b", "x", 1)))
    with pytest.raises(DataError, match="All times are equal"):
        db.evaluate(split="time")


def test_eval_names_the_simple_rivals(db, recorder):
    db.load(pd.DataFrame(shop_log(1, baskets=80)))
    db.evaluate("itemcf")
    assert any("cfsql eval itemcf trending --split time" in note for note in recorder.notes)
    assert any("cfsql eval itemcf again --include-seen" in note for note in recorder.notes)


def test_visits_with_dates_alone_are_said_to_have_no_order(db):
    db.load(timed(*[(visit, item, 86_400 * visit) for visit in range(10) for item in "xyz"]))
    with pytest.raises(DataError, match="Each visit's events have the same time"):
        db.evaluate(split="visits")


def test_an_endless_visit_is_announced_before_the_work_and_can_be_cut(db, recorder, monkeypatch):
    usual = [(f"v{at // 2}", str(at % 7), at) for at in range(40)]
    db.load(timed(*usual, *[("robot", str(at % 9), 100 + at) for at in range(15_000)]))
    options = {"split": "visits", "fraction": 0.05, "include_seen": True}
    assert db.evaluate("itemcf", max_steps=50, **options).users[0] == 49
    assert not any("--max-steps" in note for note in recorder.notes)

    def interrupt(note):
        raise InterruptedError(note)

    monkeypatch.setattr(recorder, "note", interrupt)
    recorder.files.clear()
    with pytest.raises(Exception, match=r"112,492,500 events.*15,000 steps\. --max-steps 50"):
        db.evaluate("itemcf", **options)
    assert "tasks/evaluate/visit_cases" not in recorder.files
