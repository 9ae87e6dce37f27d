"""The commands that work on a target alone: serving it, and asking it questions."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, NoReturn

from cfsql.api.commands import argument, command, flagged
from cfsql.api.connection import Connection, FilePath
from cfsql.engine.answer import Answer
from cfsql.errors import UsageError
from cfsql.output import tables
from cfsql.site.file import CONFIG_HELP, SiteFile
from cfsql.workspace.base import Result

_A_TARGET = "A SQLite file, or a postgresql:// URL; by default that of the site's file."
TargetAddress = Annotated[FilePath | None, argument("TARGET", _A_TARGET)]
Config = Annotated[FilePath | None, flagged("FILE", CONFIG_HELP, kind=Path)]


def _site(target: FilePath | None, config: FilePath | None) -> SiteFile | None:
    """The site's file, unless a target is named."""
    if target is not None and config is not None:
        raise UsageError("Name a target or --config, not both: the file says which target is its.")
    return SiteFile.read(config) if target is None else None


def _address(target: FilePath | None, config: FilePath | None) -> str:
    site = _site(target, config)
    return site.target if site else str(target)


def _show_arms(answer: Answer) -> None:
    """In two tables, since one would be too wide for a terminal."""
    for columns in (
        "arm, users, conversion, conversion_diff, conversion_diff_ci",
        "arm, value, value_diff, value_diff_ci",
    ):
        tables.plain(Answer(answer.connection, answer.relation.select(columns)))


class ServingMethods(Connection[Result]):
    @staticmethod
    @command("serve", ["serve", "serve shop.sqlite --port 8080", "serve shop.sqlite --control 0.5"])
    def serve(
        target: TargetAddress = None,
        *,
        config: Config = None,
        host: Annotated[
            str, flagged("ADDRESS", "Where to listen. Any but this machine needs a token.")
        ] = "127.0.0.1",
        port: Annotated[int, flagged("N", "The port to listen on.")] = 8000,
        workers: Annotated[int, flagged("N", "How many processes answer.")] = 1,
        control: Annotated[
            float | None,
            flagged("SHARE", "Run a trial: this share of the users gets best-sellers."),
        ] = None,
        control_placement: Annotated[
            str | None, flagged("NAME", "Give the control arm this placement's lists.")
        ] = None,
        control_model: Annotated[
            str | None, flagged("TARGET", "Give the control arm the model that is published there.")
        ] = None,
        new_trial: Annotated[
            bool, flagged(None, "Draw the arms again, though the settings are the same.")
        ] = False,
        rest_after: Annotated[
            int | None, flagged("N", "Leave out an item that a user was shown N times and ignored.")
        ] = None,
        rest_days: Annotated[
            float, flagged("DAYS", "How long a showing counts for --rest-after.")
        ] = 7,
    ) -> NoReturn:
        """Answer HTTP requests from a target, and show the console.

        A token in CFSQL_TOKEN guards everything but /health. Without one, the server only reads,
        and only for this machine.

        In Python, the server takes the place of the process.
        """
        from cfsql.serving.http import launch

        site = _site(target, config)
        launch.serve(
            site.target if site else str(target),
            host,
            port,
            workers,
            site.trial if site else {},
            control=control,
            control_placement=control_placement,
            control_model=control_model,
            new_trial=new_trial,
            rest_after=rest_after,
            rest_days=rest_days,
        )

    @command(
        "outcome",
        ["outcome", "outcome shop.sqlite --worth price --report trial.html"],
        show=_show_arms,
    )
    def outcome(
        self,
        target: TargetAddress = None,
        goal: Annotated[
            str | None,
            flagged(
                "KIND", "The kind of event that converts a user; a sale, where there are sales."
            ),
        ] = None,
        *,
        config: Config = None,
        worth: Annotated[
            str | None, flagged("COLUMN", "Judge by value: the catalogue's column of prices.")
        ] = None,
        lift: Annotated[
            float, flagged("PERCENT", "The smallest rise that you need to detect.")
        ] = 10,
        trial: Annotated[
            int | None, flagged("N", "An earlier trial; they are numbered from 1.")
        ] = None,
        until: Annotated[
            datetime | str | None, flagged("TIME", "Count only what happened before this time.")
        ] = None,
        report: Annotated[
            FilePath | None, flagged("FILE", "Also write the outcome as an HTML page.", kind=Path)
        ] = None,
    ) -> Result:
        """Compare the arms of a live trial.

        In Python, it returns each arm's conversion and value for each user, with their intervals.
        """
        from cfsql.output import pages
        from cfsql.serving import target_at
        from cfsql.serving.console.outcome import COLUMNS, outcome

        address = _address(target, config)
        with target_at(address) as opened, self._command(address, create=True) as workspace:
            if report is not None:
                pages.check_page(Path(report))
                workspace.check_target("--report", Path(report), [address])
            found = outcome(opened, goal, worth, lift, trial, until)
            for warning in found.warnings:
                workspace.reporter.note(warning)
            if found.verdict in ("better", "worse", "level"):
                workspace.reporter.note("".join(found.headline))
            if report is not None:
                pages.write_page("trial.html.jinja", {"outcome": found}, Path(report))
                workspace.reporter.note(f"Wrote {report}.")
            arms = (found.control, found.model)
            return self._rows([{name: arm[name] for name in COLUMNS} for arm in arms])

    def why_not(
        self,
        item: object,
        user: object = None,
        items: object = None,
        placement: str | None = None,
        n: int = 10,
        target: FilePath | None = None,
        config: FilePath | None = None,
    ) -> Result:
        """Why a placement's live list for a user or a visit lacks the item, as the console says."""
        from cfsql.serving import lists, values
        from cfsql.serving.client import live
        from cfsql.serving.console.view import View
        from cfsql.serving.console.why_not import why_not

        address = _address(target, config)
        with live(address) as opened, self._command(address, create=True) as workspace:
            name = lists.placement_name(opened.target, placement)
            view = View(opened, name, user, values.texts("items", items, values.MAX_ITEMS))
            if view.note:
                workspace.reporter.note(view.note)
            about = {"placement": name, "item_id": values.text("item", item)}
            return self._rows([about | asdict(cause) for cause in why_not(view, item, n)])
