"""Test periods with an end, and several of them in a row."""

from pathlib import Path

import pandas as pd
import pytest
from support import shop_log

from cfsql import DataError, UsageError

EVENTS = pd.DataFrame(shop_log(3, users=25, items=30, baskets=220))
TIMES = pd.to_datetime(EVENTS.time, unit="s")  # from 2023-11-14 22:13 to 2023-12-04 10:13
EDGES = ["2023-11-23", "2023-11-27", "2023-12-01", "2023-12-05"]
BACKTEST = {"split": "time", "periods": 3, "days": 4}


@pytest.mark.parametrize("anchor", [{}, {"at": EDGES[0]}, {"until": EDGES[-1]}], ids=str)
def test_periods_are_whole_days_in_a_row(db, anchor):
    db.load(EVENTS)
    sizes = db.split("parts", **BACKTEST, **anchor).set_index("file").events
    for at, start in enumerate(EDGES[:-1], 1):
        tested = TIMES.between(start, EDGES[at], inclusive="left") & EVENTS.user.notna()
        assert sizes[str(Path(f"parts/period-{at}/train.csv"))] == (start > TIMES).sum()
        assert sizes[str(Path(f"parts/period-{at}/test.csv"))] == tested.sum()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"periods": 2, "split": "last"}, UsageError, "need --split time"),
        ({"periods": 2, "folds": 2}, UsageError, "Leave out --periods"),
        ({"periods": 2, "fraction": 0.1}, UsageError, "Leave out --fraction"),
        ({"periods": 2, "at": EDGES[0], "until": EDGES[1]}, UsageError, "Leave one out"),
        ({"at": EDGES[1], "until": EDGES[0]}, UsageError, "must be later"),
        ({"periods": 4}, DataError, "no events before 2023-09-06. The data runs from 2023-11-14"),
        ({"days": 30}, DataError, "event before the test from 2023-11-05 until 2023-12-05"),
        ({"days": 2, "at": "2024-01-01"}, DataError, "event in the test from 2024-01-01"),
        ({"days": 2, "at": "9999-12-31"}, DataError, "off the calendar"),
    ],
)
def test_impossible_periods_are_explained(db, options, error, words):
    db.load(EVENTS)
    with pytest.raises(error, match=words):
        db.evaluate("popular", **options)
