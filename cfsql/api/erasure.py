"""Erasing people."""

from os import fspath
from pathlib import Path
from typing import Annotated, Any

from cfsql.api.commands import UserIds, command, flagged
from cfsql.api.connection import Connection, FilePath
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.tasks.ids import Ids, is_table, listed, several
from cfsql.workspace.base import Result
from cfsql.workspace.local import with_database


class ErasureMethods(Connection[Result]):
    @command(
        "forget",
        ["forget --user ann@example.com", "forget --users requests.csv"],
        [Reading.declared()],
    )
    def forget(
        self,
        user: UserIds = None,
        *,
        users: Annotated[
            "Ids | None", flagged("FILE", "Erase the users in this file.", kind=Path)
        ] = None,
        lift: Annotated[
            bool, flagged(None, "End their erasure, so that their events can be loaded again.")
        ] = False,
        drop_target: Annotated[
            FilePath | None,
            flagged("TARGET", "Erase no one, but take a retired target off the list.", kind=str),
        ] = None,
        **options: Any,
    ) -> Result:
        """Erase people from the database and from all that it has published.

        Fitted models that knew them are fitted again, and no later load takes their earlier events.

        In Python, `user` is one id or several. It returns how much was found.
        """
        from cfsql.tasks import forget

        if sum(one is not None for one in (user, users, drop_target)) != 1:
            raise UsageError(
                "Say whom to forget, with either --user ID or --users FILE. Give --drop-target "
                "without them."
            )
        workspace = with_database(self._workspace)
        if drop_target is not None:
            result = forget.drop_target(workspace, fspath(drop_target))
        else:
            ids = self._ids_to_forget(user, users, Reading.of(options))
            result = (forget.lift if lift else forget.forget)(workspace, ids)
        with self._command():
            return self._rows([result])

    def _ids_to_forget(self, user: object, users: "Ids | None", reading: Reading) -> list[str]:
        is_file = users is not None and is_table(users)
        given = users if users is not None and is_file else several(users if user is None else user)
        with self._command(users) as workspace:
            asked, column = listed(workspace, "user", given, reading)
            ids = [row[column] for row in workspace.backend.rows(asked.columns(column))]
        if not any(ids):
            raise UsageError("The list of users is empty. Give it one id a line.")
        return [one for one in ids if one]
