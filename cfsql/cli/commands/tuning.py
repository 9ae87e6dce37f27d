"""Choosing a model."""

from typing import Any

from cfsql.cli import tables
from cfsql.cli.app import DATA, command
from cfsql.cli.options import (
    pick,
)
from cfsql.cli.session import opened
from cfsql.tasks.tune import Tuning


@command(
    "tune", ["tune", "eval itemcf tuned", "tune --n 20 --test test.csv"], Tuning.accepted(), DATA
)
def tune(**options: Any) -> None:
    """Find the best settings, and store them as `tuned`.

    The split options name the test pairs, which the search never sees.
    """
    with opened(options, tables.leaderboard) as db:
        db.tune(**pick(options, Tuning.accepted()))
