"""Scoring models on held-out events."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cfsql.api.connection import Connection, FilePath
from cfsql.options import check_names
from cfsql.tasks.models import find_model
from cfsql.tasks.splits import Split
from cfsql.workspace.base import Result


class EvaluationMethods(Connection[Result]):
    def evaluate(
        self,
        models: str | Sequence[str] | None = None,
        *,
        k: int | Sequence[int] | None = None,
        n: int | Sequence[int] | None = None,
        plot: FilePath | None = None,
        save: bool = False,
        command: str | None = None,
        **options: Any,
    ) -> Result:
        """Scores models on held-out events: one row for each model, K and N.

        With `periods`, it is a backtest: each period gets rows too, named in the column `period`.
        A `report` gives `command` as the way to make it again, or else this call.
        """
        from cfsql.tasks.evaluate import evaluate
        from cfsql.tasks.evaluate.request import Request, python_call

        options |= {"k": k, "n": n, "plot": plot, "save": save}
        request = Request.of(models, options, partial(find_model, self._workspace))
        command = command or (python_call(models, options) if request.wanted.report else "")
        with self._command(*request.inputs) as workspace:
            return self._deliver(evaluate(workspace, request, command))

    def split(self, output: FilePath, **options: Any) -> Result:
        """Writes what `evaluate` would train and test on to a folder. Returns the files' sizes."""
        from cfsql.tasks.split_files import write_split

        check_names(options, Split.declared(), {"seed": None})
        split = Split.of(options)
        with self._command() as workspace:
            return self._rows(write_split(workspace, split, Path(output)))

    eval = evaluate
