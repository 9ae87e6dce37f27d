"""Scoring models on held-out events."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cfsql.cli import tables
from cfsql.cli.app import DATA, READING, RULES, SPLIT, command, model_names
from cfsql.cli.options import (
    Cluster,
    as_typed,
    pick,
)
from cfsql.cli.session import opened
from cfsql.errors import UsageError
from cfsql.output.terminal import TerminalReporter
from cfsql.ranking.model import MODEL_OPTIONS
from cfsql.tasks.evaluate.request import Wanted
from cfsql.tasks.splits import Split


def _numbers(flag: str, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(one) for one in text.split(",")]
    except ValueError:
        raise UsageError(f"{flag} takes whole numbers, such as 10,20,80, not {text!r}.") from None


@command(
    "eval",
    [
        "eval --k 80 --n 10",
        "eval itemcf trending --split time --at 2024-06-01",
        "eval trending itemcf --periods 4 --days 30 --fallback trending --worth price",
        "eval --k 10,20,80 --plot sweep.png",
        "eval itemcf --test test.csv --lists als.csv --n 5,10,20 --report report.html",
    ],
    Wanted.declared(),
    RULES,
    SPLIT,
    MODEL_OPTIONS,
    DATA,
    Cluster.declared(),
)
def evaluate(
    models: Annotated[
        list[str] | None,
        Argument(
            metavar="MODEL...",
            help="The models to score, which are itemcf and usercf by default. The others are "
            "compared with the first.",
            autocompletion=model_names,
        ),
    ] = None,
    k: Annotated[
        str | None,
        Option(
            "--k",
            metavar="K,K",
            help="How many neighbours to keep, 80 by default. Several values give a row each.",
        ),
    ] = None,
    n: Annotated[
        str | None,
        Option(
            "--n",
            metavar="N,N",
            help="How many items a list holds, 10 by default. Several values give a row each.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Score models, and other tools' lists, on held-out events."""
    if options["test"] and options["min_rating"] is not None:
        TerminalReporter().note(
            "--min-rating leaves --test whole. --liked X sets the bar for hits."
        )
    sweep: dict[str, Any] = {"k": _numbers("--k", k), "n": _numbers("--n", n)}
    with opened(options, tables.errors if options["predict"] else tables.evaluations) as db:
        settings = pick(options, MODEL_OPTIONS, RULES, SPLIT, READING, Wanted.declared())
        command = as_typed(["eval", *(models or ())], {"k": k, "n": n} | options)
        db.evaluate(models, command=command, **sweep, **settings)


@command(
    "split",
    ["split --output parts", "split --core 5 --split last --output parts"],
    Split.declared(),
    {"seed": replace(RULES["seed"], heading=Split.heading)},
    DATA,
)
def split(
    output: Annotated[
        Path, Option(metavar="FOLDER", help="Write train.csv and test.csv to this folder.")
    ],
    **options: Any,
) -> None:
    """Write the two sides of a split, for other tools."""
    for one in map(Path, options["data"] or ()):
        if one.stem in ("train", "test", "histories") and output.resolve() == one.resolve().parent:
            raise UsageError(f"--output {output} would replace {one}. Choose another folder.")
    with opened(options | {"output": None}, tables.plain) as db:
        db.split(output, **pick(options, Split.declared(), RULES))
