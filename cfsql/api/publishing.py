"""Publishing a model, and reading the outcome of its trial."""

from datetime import datetime
from pathlib import Path
from typing import Any

from cfsql.api.connection import Connection, FilePath
from cfsql.ingest.options import Reading
from cfsql.options import check_names
from cfsql.ranking.model import MODEL_OPTIONS
from cfsql.ranking.rules import Rules
from cfsql.store import results
from cfsql.tasks.ids import Ids
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.workspace.base import Result


class PublishingMethods(Connection[Result]):
    def publish(
        self, model: str, to: FilePath, *, users: "Ids | None" = None, **options: Any
    ) -> Result:
        """Writes what `cfsql.live` and `cfsql serve` answer from, to a SQLite file or a
        postgresql:// URL. Takes the options and rules of `recommend`. Returns the tables' sizes."""
        from cfsql.serving import target_at
        from cfsql.tasks.publish import Publisher, Publishing

        check_names(
            options, MODEL_OPTIONS, Rules.declared(), Reading.declared(), Publishing.declared()
        )
        rules, reading, settings = Rules.of(options), Reading.of(options), Publishing.of(options)
        chosen = self._model(model, options)
        whom = Whom.of(chosen, users=users, everyone=users is None)
        if options.get("n") is not None:
            self._workspace.reporter.note("--n has no effect: each request says how many it wants.")
        with target_at(to) as target:
            # The target is noted before it has any user, so that `forget` cannot miss it.
            with self._command(users, *rules.files) as workspace:
                workspace.store.check_ratings()
                target.prepare()
                results.remember_target(workspace.store, target.name)
            with self._command(users, *rules.files) as workspace:
                publisher = Publisher(
                    Recommender(workspace, chosen, reading), rules, settings, whom
                )
                return self._rows([publisher.publish(workspace, target)])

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
