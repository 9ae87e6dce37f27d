"""Scoring models on held-out events."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cfsql.api.commands import Group, ShellCall, argument, command, flagged
from cfsql.api.connection import Connection, FilePath
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.output import tables
from cfsql.output.terminal import TerminalReporter
from cfsql.ranking.model import MODEL_OPTIONS, MODELS
from cfsql.ranking.rules import Rules
from cfsql.tasks.models import find_model
from cfsql.tasks.splits import Files, Split
from cfsql.workspace.base import Result

_SEED = {"seed": replace(Rules.declared()["seed"], heading=Split.heading)}


def _wanted() -> Group:
    from cfsql.tasks.evaluate.request import Wanted

    return Wanted.declared()


def _numbers(flag: str, text: str) -> list[int]:
    try:
        return [int(one) for one in text.split(",")]
    except ValueError:
        raise UsageError(f"{flag} takes whole numbers, such as 10,20,80, not {text!r}.") from None


def _sweep(metavar: str, what: str) -> object:
    return flagged(metavar, f"{what} Several values give a row each.", kind=str, parse=_numbers)


def _eval_in_shell(call: ShellCall) -> None:
    typed = call.typed
    if typed["test"] and typed["min_rating"] is not None:
        TerminalReporter().note(
            "--min-rating leaves --test whole. --liked X sets the bar for hits."
        )
    call.keywords["command"] = call.line("eval", *typed["models"] or (), without=["models"])
    call.show = tables.errors if typed["predict"] else tables.evaluations


def _split_in_shell(call: ShellCall) -> None:
    folder, call.typed["output"] = call.typed["output"], None  # the result is still printed
    for one in map(Path, call.typed["data"] or ()):
        if one.stem in ("train", "test", "histories") and folder.resolve() == one.resolve().parent:
            raise UsageError(f"--output {folder} would replace {one}. Choose another folder.")


class EvaluationMethods(Connection[Result]):
    @command(
        "eval",
        [
            "eval --k 80 --n 10",
            "eval itemcf trending --split time --at 2024-06-01",
            "eval trending itemcf --periods 4 --days 30 --fallback trending --worth price",
            "eval --k 10,20,80 --plot sweep.png",
            "eval itemcf --test test.csv --lists als.csv --n 5,10,20 --report report.html",
        ],
        [
            _wanted,
            Rules.declared(),
            Split.declared(),
            Files.declared(),
            MODEL_OPTIONS,
            Reading.declared(),
        ],
        takes_data=True,
        takes_spark=True,
        reads_like_data=True,
        in_shell=_eval_in_shell,
    )
    def evaluate(
        self,
        models: Annotated[
            str | Sequence[str] | None,
            argument(
                "MODEL...",
                "The models to score, which are itemcf and usercf by default. The others are "
                "compared with the first.",
                MODELS,
                repeatable=True,
            ),
        ] = None,
        *,
        k: Annotated[
            int | Sequence[int] | None, _sweep("K,K", "How many neighbours to keep, 80 by default.")
        ] = None,
        n: Annotated[
            int | Sequence[int] | None, _sweep("N,N", "How many items a list holds, 10 by default.")
        ] = None,
        plot: FilePath | None = None,
        save: bool = False,
        command: str | None = None,
        **options: Any,
    ) -> Result:
        """Score models, and other tools' lists, on held-out events.

        In Python, it returns a row for each model, K and N. With `periods`, each period gets rows
        too, named in the column `period`. A `report` gives `command` as the way to make it again,
        or else this call.
        """
        from cfsql.tasks.evaluate import evaluate
        from cfsql.tasks.evaluate.request import Request, python_call

        options |= {"k": k, "n": n, "plot": plot, "save": save}
        request = Request.of(models, options, partial(find_model, self._workspace))
        command = command or (python_call(models, options) if request.wanted.report else "")
        with self._command(*request.inputs) as workspace:
            return self._deliver(evaluate(workspace, request, command))

    @command(
        "split",
        ["split --output parts", "split --core 5 --split last --output parts"],
        [Split.declared(), _SEED],
        takes_data=True,
        in_shell=_split_in_shell,
    )
    def split(
        self,
        output: Annotated[
            FilePath, flagged("FOLDER", "Write train.csv and test.csv to this folder.", kind=Path)
        ],
        **options: Any,
    ) -> Result:
        """Write the two sides of a split, for other tools.

        In Python, it returns each file's numbers of events, users and items.
        """
        from cfsql.tasks.split_files import write_split

        split = Split.of(options)
        with self._command() as workspace:
            return self._rows(write_split(workspace, split, Path(output)))
