"""The commands. Each reads its options and calls one method of the API."""

from copy import copy
from importlib import import_module

import typer

from cfsql.cli.app import app

_MODULES = ("data", "lists", "erasure", "evaluation", "publishing", "tuning")


def app_for(command: str | None = None) -> typer.Typer:
    """With this command alone, since importing and building all of them is slow; else with all."""
    for module in _MODULES:
        import_module(f"cfsql.cli.commands.{module}")
        if named := [one for one in app.registered_commands if one.name == command]:
            alone = copy(app)
            alone.registered_commands = named
            return alone
    return app
