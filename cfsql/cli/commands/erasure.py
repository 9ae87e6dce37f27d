"""Erasing people."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cfsql.cli import tables
from cfsql.cli.app import READING, Users, command
from cfsql.cli.options import pick
from cfsql.cli.session import opened


@command("forget", ["forget --user ann@example.com", "forget --users requests.csv"], READING)
def forget(
    user: Users = None,
    users: Annotated[
        Path | None, Option(metavar="FILE", help="Erase the users in this file.")
    ] = None,
    **options: Any,
) -> None:
    """Erase people from the database and from all that it has published.

    Fitted models that knew them are fitted again. This cannot be undone.
    """
    with opened(options, tables.plain) as db:
        db.forget(user, users=users, **pick(options, READING))
