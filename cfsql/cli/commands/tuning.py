"""Choosing a model."""

from typing import Any

from cfsql.cli import tables
from cfsql.cli.app import DATA, command
from cfsql.cli.options import pick
from cfsql.cli.session import opened
from cfsql.tasks.tune import Tuning

_EXAMPLES = [
    "tune --split time",
    "eval itemcf tuned --split time",
    "tune --test test.csv --validate last --n 20 --export model.json",
]


@command("tune", _EXAMPLES, Tuning.accepted(), DATA)
def tune(**options: Any) -> None:
    """Find the most accurate model for your data, and store it as `tuned`.

    It hides some of the training events, runs a panel of models, and learns from the hidden events
    how to combine them. It never reads the test events that --split, --at or --test name, so give
    `eval` the same options to check the result.
    """
    with opened(options, tables.leaderboard) as db:
        db.tune(**pick(options, Tuning.accepted()))
