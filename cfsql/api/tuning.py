"""Choosing a model."""

from typing import Any

from cfsql.api.connection import Connection
from cfsql.options import check_names
from cfsql.workspace.base import Result


class TuningMethods(Connection[Result]):
    def tune(self, **options: Any) -> Result:
        """Stores the most accurate model that it finds as `tuned`. Returns the leaderboard."""
        from cfsql.tasks.tune import Tuning, tune

        check_names(options, Tuning.accepted())
        with self._command(options.get("test")) as workspace:
            return self._rows(tune(workspace, options))
