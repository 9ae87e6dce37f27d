"""Publishing a model, and reading the outcome of its trial."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from cfsql.api.commands import Group, ModelName, command, flagged
from cfsql.api.connection import Connection, FilePath
from cfsql.ingest.options import Reading
from cfsql.ranking.model import MODEL_OPTIONS
from cfsql.ranking.placement import Placement
from cfsql.ranking.rules import Rules
from cfsql.tasks.ids import Ids
from cfsql.workspace.base import Result
from cfsql.workspace.local import LocalWorkspace, with_database

# Each request says how many items it wants.
_RULES = {name: one for name, one in Rules.declared().items() if name != "n"}


def _publishing() -> Group:
    from cfsql.tasks.publish import Publishing

    return Publishing.declared()


class PublishingMethods(Connection[Result]):
    @command(
        "publish",
        [
            'publish itemcf --to shop.sqlite --where "stock > 0"',
            "publish again --to shop.sqlite --as again",
            "publish tuned --to postgresql://shop@localhost/shop",
        ],
        [_publishing, _RULES, MODEL_OPTIONS, Reading.declared()],
        takes_data=True,
        takes_spark=True,
    )
    def publish(
        self,
        model: ModelName,
        to: Annotated[
            FilePath, flagged("TARGET", "A SQLite file, or a postgresql:// URL.", kind=str)
        ],
        *,
        as_: Annotated[
            str | None,
            flagged("NAME", "Name the placement. The others stay as they are.", flags="--as"),
        ] = None,
        users: Annotated[
            "Ids | None", flagged("FILE", "Store lists only for the users in this file.", kind=Path)
        ] = None,
        force: Annotated[
            bool, flagged(None, "Publish even if it is empty, or much smaller than the last.")
        ] = False,
        **options: Any,
    ) -> Result:
        """Store a model's lists where a site can ask for them live.

        In Python, `cfsql.live` answers from the target. The result has the sizes of the tables.
        """
        from cfsql.serving import target_at, values
        from cfsql.tasks import targets
        from cfsql.tasks.publish import DEFAULT, Entry, Publishing, publish
        from cfsql.tasks.publish.unerased import without_erased

        name = DEFAULT if as_ is None else values.text("--as", as_)
        placement = Placement(name, self._model(model, options), Rules.of(options))
        entry, reading = Entry(placement, Publishing.of(options), users), Reading.of(options)
        files = (to, users, *placement.rules.files)
        with target_at(to) as target:
            with self._command(*files) as workspace:
                workspace.log()  # without events, no target is made
                target.prepare()
            has_database = isinstance(workspace, LocalWorkspace)
            if has_database:  # before the target has any user, so that `forget` cannot miss it
                targets.join(with_database(workspace), target)
            with self._command(*files):
                data = workspace if has_database else without_erased(workspace, target)
                return self._rows(publish(data, [entry], target, reading, force, keeps_others=True))

    def outcome(
        self,
        target: FilePath,
        goal: str | None = None,
        *,
        worth: str | None = None,
        lift: float = 10,
        trial: int | None = None,
        until: datetime | str | None = None,
        report: FilePath | None = None,
    ) -> Result:
        """Conversion and value for each user, in each arm of a target's latest trial.

        A user converts with an event of the kind `goal`, or of any kind without one.
        """
        from cfsql.output import pages
        from cfsql.serving import target_at
        from cfsql.tasks.outcome import outcome

        with target_at(target) as opened, self._command(target, create=True) as workspace:
            if report is not None:
                pages.check_page(Path(report))
                workspace.check_target("--report", Path(report), [target])
            answer, findings = outcome(workspace.backend, opened, goal, worth, lift, trial, until)
            for warning in findings.warnings:
                workspace.reporter.note(warning)
            if report is not None:
                pages.write_page("trial.html.jinja", {"trial": findings}, Path(report))
                workspace.reporter.note(f"Wrote {report}.")
            return self._deliver(answer)
