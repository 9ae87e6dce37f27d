"""Choosing a model."""

from typing import Any

from cfsql.api.commands import Group, command
from cfsql.api.connection import Connection
from cfsql.output import tables
from cfsql.workspace.base import Result


def _tune_options() -> Group:
    from cfsql.tasks.tune import Tuning

    return Tuning.accepted()


class TuningMethods(Connection[Result]):
    @command(
        "tune",
        [
            "tune --split time",
            "eval itemcf tuned --split time",
            "tune --test test.csv --validate last --n 20 --export model.json",
        ],
        [_tune_options],
        show=tables.leaderboard,
        takes_data=True,
    )
    def tune(self, **options: Any) -> Result:
        """Find the most accurate model for your data, and store it as `tuned`.

        It hides some of the training events, runs a panel of models, and learns from the hidden
        events how to combine them. It never reads the test events that --split, --at or --test
        name, so give `eval` the same options to check the result.

        In Python, it returns the whole leaderboard.
        """
        from cfsql.tasks.tune import tune

        with self._database_command(options.get("test")) as workspace:
            return self._rows(tune(workspace, options))
