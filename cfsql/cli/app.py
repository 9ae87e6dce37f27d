"""The typer application, and the arguments that several commands share."""

import csv
import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cfsql import __version__
from cfsql.api import Database
from cfsql.cli import commands
from cfsql.cli.options import (
    Command,
    Direct,
    Function,
    Group,
    Session,
    pick,
    shared,
)
from cfsql.cli.running import shell_function
from cfsql.engine.resources import Machine
from cfsql.ingest.options import Loading, Reading
from cfsql.ranking.model import MODEL_OPTIONS, MODELS
from cfsql.ranking.rules import Rules

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

READING, RULES = Reading.declared(), Rules.declared()
SOME_RULES = {name: one for name, one in RULES.items() if name not in ("fallback", "seed")}
ITEM_RULES = {name: one for name, one in SOME_RULES.items() if name != "include_seen"}
# What every command takes that can work on a file in place of a database.
DATA = {
    **Direct.declared(),
    **{name: replace(one, heading=Direct.heading) for name, one in Loading.declared().items()},
    **READING,
}


def model_names(incomplete: str) -> list[str]:
    return [model for model in MODELS if model.startswith(incomplete)]


def _examples(*calls: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  cfsql {call}" for call in calls)


def command(
    name: str, examples: list[str], *groups: Group, help: str | None = None
) -> Callable[[Function], Function]:
    with_groups = shared(*groups, Session.declared(), Machine.declared())
    register = app.command(name, cls=Command, help=help, epilog=_examples(*examples))
    return lambda function: register(with_groups(function))


A_MODEL = Argument(
    metavar="MODEL",
    help=f"One of {', '.join(MODELS)}, or a name from fit --as.",
    autocompletion=model_names,
)
ModelName = Annotated[str, A_MODEL]
Users = Annotated[
    list[str] | None, Option("--user", metavar="ID", help="A user's id. Repeat it for several.")
]
Items = Annotated[
    list[str] | None,
    Option(
        "--items", metavar="ID,ID", help="The items that a visitor has looked at, the oldest first."
    ),
]
Save = Annotated[bool, Option("--save", help="Keep the result in the database.")]


def split_ids(lists: list[str] | None) -> list[str] | None:
    """Splits at commas; an id that has one goes in double quotes."""
    return lists and [cell for row in csv.reader(lists, skipinitialspace=True) for cell in row]


def reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """The reading options describe --data if it is given, and else the files of ids."""
    return {"encoding": options["encoding"]} if options["data"] else pick(options, READING)


def list_options(options: dict[str, Any]) -> dict[str, Any]:
    return pick(options, MODEL_OPTIONS, RULES) | reading_options(options)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cfsql {__version__}")
        raise typer.Exit


@app.callback(
    epilog=_examples("load data/rating.dat", "recommend itemcf --user 42", "eval --k 80 --n 10")
)
def cfsql(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A neighbourhood recommender whose algorithm is plain SQL on DuckDB."""


def app_for(name: str | None = None) -> typer.Typer:
    """The application with this command alone, since building all is slow; else with all."""
    methods = {
        method.command.name: method
        for mixin in Database.__mro__
        for method in (getattr(mixin, member) for member in vars(mixin) if member[0] != "_")
        if hasattr(method, "command")
    }
    built = copy(app)
    built.registered_commands = []
    if name not in methods:
        for module in iter_modules(commands.__path__):
            import_module(f"cfsql.cli.commands.{module.name}")
        old = [one for one in app.registered_commands if one.name not in methods]
        if named := [one for one in old if one.name == name]:
            built.registered_commands = named
            return built
        built.registered_commands = old
    for method in [methods[name]] if name in methods else methods.values():
        declared = method.command
        help = (inspect.getdoc(method) or "").partition("\n\nIn Python")[0] + declared.more_help
        register = built.command(
            declared.name, cls=Command, help=help, epilog=_examples(*declared.examples)
        )
        register(shell_function(declared, method))
    return built
