"""Publishing a model."""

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
