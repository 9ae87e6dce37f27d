"""Choosing a model."""

from typing import TYPE_CHECKING, Any

from cfsql.options import check_names
from cfsql.tasks.tune import Tuning, tune
from cfsql.workspace.base import Result

if TYPE_CHECKING:
    pass

from cfsql.api.connection import Connection


class TuningMethods(Connection[Result]):
    def tune(self, **options: Any) -> Result:
        """Stores the best settings found as the model `tuned`. Returns the leaderboard."""
        check_names(options, Tuning.accepted())
        with self._command(options.get("test")) as workspace:
            return self._rows(tune(workspace, options))
