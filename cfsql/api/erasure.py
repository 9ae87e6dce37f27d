"""Erasing people."""

from typing import Any

from cfsql.api.connection import Connection
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.options import check_names
from cfsql.tasks.forget import forget
from cfsql.tasks.ids import Ids, is_table, listed, several
from cfsql.workspace.base import Result


class ErasureMethods(Connection[Result]):
    def forget(self, user: object = None, *, users: "Ids | None" = None, **options: Any) -> Result:
        """Erases `user` (one id or several) or `users` for good. Returns how much was found."""
        check_names(options, Reading.declared())
        if (user is None) == (users is None):
            raise UsageError("Say whom to forget, with either --user ID or --users FILE.")
        given = (
            users
            if users is not None and is_table(users)
            else several(users if user is None else user)
        )
        with self._command(users) as workspace:
            workspace.store.format_version()  # Spark has no database, and says so
            asked, column = listed(workspace, "user", given, Reading.of(options))
            ids = [row[column] for row in workspace.backend.rows(asked.columns(column))]
        if not any(ids):
            raise UsageError("The list of users is empty. Give it one id a line.")
        erased = forget(self._workspace, ids)
        with self._command():
            return self._rows([erased])
