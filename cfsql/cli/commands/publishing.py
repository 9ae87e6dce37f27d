"""Publishing a model, serving it, and seeing whether it paid."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cfsql.cli import tables
from cfsql.cli.app import app, command
from cfsql.cli.options import Command
from cfsql.cli.session import opened
from cfsql.engine.answer import Answer

A_TARGET = "A SQLite file, or a postgresql:// URL."
Target = Annotated[str, Argument(metavar="TARGET", help=A_TARGET)]


@app.command(
    "serve",
    cls=Command,
    epilog="\b\nExamples:\n  cfsql serve shop.sqlite\n  cfsql serve shop.sqlite --control 0.5",
)
def serve(
    target: Target,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but this machine needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port to listen on.")] = 8000,
    workers: Annotated[int, Option(metavar="N", help="How many processes answer.")] = 1,
    control: Annotated[
        float | None,
        Option(metavar="SHARE", help="Run a trial: this share of the users gets best-sellers."),
    ] = None,
    control_model: Annotated[
        str | None,
        Option(metavar="TARGET", help="Give the control arm the model that is published there."),
    ] = None,
    new_trial: Annotated[
        bool, Option("--new-trial", help="Draw the arms again, though the settings are the same.")
    ] = False,
    rest_after: Annotated[
        int | None,
        Option(metavar="N", help="Leave out an item that a user was shown N times and ignored."),
    ] = None,
    rest_days: Annotated[
        float, Option(metavar="DAYS", help="How long a showing counts for --rest-after.")
    ] = 7,
) -> None:
    """Answer HTTP requests from a published model, with a preview page.

    Writes need the token in CFSQL_TOKEN, sent as Authorization: Bearer.
    """
    from cfsql.serving import launch

    trial = {"control": control, "control_model": control_model, "new_trial": new_trial}
    launch.serve(target, host, port, workers, rest_after=rest_after, rest_days=rest_days, **trial)


@command(
    "outcome",
    [
        "outcome shop.sqlite --goal purchase",
        "outcome shop.sqlite --worth price --report trial.html",
    ],
)
def outcome(
    target: Target,
    goal: Annotated[
        str | None,
        Option(metavar="KIND", help="The kind of event that converts a user; any by default."),
    ] = None,
    worth: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The catalogue's column that gives a unit's value."),
    ] = None,
    lift: Annotated[
        float,
        Option(metavar="PERCENT", help="The smallest rise in conversion that you need to detect."),
    ] = 10,
    trial: Annotated[
        int | None, Option(metavar="N", help="An earlier trial; they are numbered from 1.")
    ] = None,
    until: Annotated[
        str | None, Option(metavar="TIME", help="Count only what happened before this time.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the outcome as an HTML page.")
    ] = None,
    **options: Any,
) -> None:
    """Compare the arms of a live trial."""
    with opened(options, _arms) as db:
        db.outcome(target, goal, worth=worth, lift=lift, trial=trial, until=until, report=report)


def _arms(answer: Answer) -> None:
    """In two tables, since one would be too wide for a terminal."""
    for columns in (
        "arm, users, conversion, conversion_diff, conversion_diff_ci",
        "arm, value, value_diff, value_diff_ci",
    ):
        tables.plain(Answer(answer.connection, answer.relation.select(columns)))
