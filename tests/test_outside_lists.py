"""eval --lists."""

import io
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE_TEST, cli, frame, records
from test_protocols import TEST, TRAIN, assert_has, trec_metrics

from cfsql import DataError, UsageError


def figures(table):
    return records(table.drop(columns=table.filter(regex="^(model|k|versus.*|.*_diff.*)$")))


@pytest.mark.sweep
@pytest.mark.parametrize("columns", [["rank"], ["score"], []], ids=str)
@pytest.mark.parametrize("rules", [{}, {"include_seen": True, "fallback": "popular"}], ids=str)
def test_our_own_lists_give_our_own_figures(db, columns, rules):
    db.load(frame([(user, f"={item}") for user, item in TRAIN]))
    test = frame([(user, f"={item}") for user, item in [*TEST, ("new", "1")]])
    db.into("all.csv").recommend("itemcf", all=True, k=3, **rules)
    rows = pd.read_csv("all.csv")
    rows = rows.sample(frac=1, random_state=0) if columns == ["rank"] else rows
    rows[["user_id", "item_id", *columns]].to_csv("mine.csv", index=False)
    both = db.evaluate("itemcf", test=test, lists="mine.csv", k=3, n=[3, 10], **rules)
    assert list(both.model) == ["itemcf", "mine"] * 2
    assert figures(both[1::2]) == figures(both[::2])
    assert list(both.ndcg_diff[1::2]) == list(both.ndcg_diff_ci[1::2]) == [0, 0]


def test_faults_are_told_and_dealt_with(example, recorder):
    test = [*EXAMPLE_TEST, ("3", "fresh")]
    given = {"1": ["10", "50", "50", "40"], "2": ["nothing", "60"], "3": ["fresh"], "4": ["20"]}
    rows = [(user, item, 1 - at) for user in given for at, item in enumerate(given[user])]
    lists = pd.DataFrame(rows[::-1], columns=["user", "item", "score"])
    row = records(example.evaluate("popular", test=frame(test), lists={"als": lists}, n=2))[1]
    assert_has(row, trec_metrics(given | {"1": ["50", "40"]}, test, 2))
    assert [note for note in recorder.notes if note.startswith("als")] == [
        "als: 1 repeated item removed; the first place counts.",
        "als: 1 seen item removed, as from our lists. --include-seen keeps them.",
        "als: 1 unknown item id kept as misses, such as 'nothing'.",
        "als: 1 test user missing, such as '9'.",
        "als: 1 user not in the test, such as '4'.",
        "als: 1 list shorter than 2.",
    ]


def test_the_rules_hold_for_outside_lists_too(example):
    lists = frame([("1", "50"), ("1", "40")])
    row = records(example.evaluate(test=frame([("1", "40")]), lists=lists, exclude=["50"]))[2]
    assert (row["model"], row["mrr"]) == ("lists", 100)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"lists": frame([("u1", "40")])}, DataError, "none of its users, such as 'u1'"),
        ({"lists": frame([("1", "i40")])}, DataError, "none of its items, such as 'i40'"),
        ({"lists": "x.csv", "test": None, "folds": 2}, UsageError, "Leave out --folds"),
    ],
)
def test_lists_that_cannot_be_scored_are_explained(example, options, error, words):
    with pytest.raises(error, match=words):
        example.evaluate(**{"test": frame(EXAMPLE_TEST)} | options)


def test_reading_options_describe_the_ratings_and_lists_keep_their_own_form():
    for name, pairs in (("a", TRAIN[:99]), ("b", TRAIN[99:]), ("test", TEST)):
        Path(f"{name}.csv").write_text("Wer;Was\n" + "".join(f"{u};{i}\n" for u, i in pairs))
    frame(TEST).to_csv("itemcf.csv", index=False)
    frame(TEST).set_axis(["Wer", "Was"], axis=1).to_json(
        "oracle.jsonl", orient="records", lines=True
    )
    Path("barred.txt").write_text("no such item\n")
    call = (
        "eval itemcf --data a.csv --data b.csv --test test.csv --exclude barred.txt --format csv "
        "--columns user=Wer,item=Was --delimiter ; --lists itemcf.csv --lists oracle.jsonl"
    )
    done = cli(*call.split())
    rows = pd.read_csv(io.StringIO(done.stdout))
    assert list(rows.model) == ["itemcf", "itemcf (2)", "oracle"]
    assert list(rows.recall[1:]) == [100, 100]
