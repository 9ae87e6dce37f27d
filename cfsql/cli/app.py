"""The typer application, with a command for each method of the API that declares one."""

import inspect
from typing import Annotated

import typer

from cfsql import __version__
from cfsql.api import Database
from cfsql.cli.options import GroupedHelp
from cfsql.cli.running import shell_function

_EXAMPLES = ("load data/rating.dat", "recommend itemcf --user 42", "eval --k 80 --n 10")


def app_for(name: str | None = None) -> typer.Typer:
    """The application with this command alone, since building all is slow; else with all."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(epilog=_examples(*_EXAMPLES))(_cfsql)
    methods = {
        method.command.name: method
        for mixin in Database.__mro__
        for method in (getattr(mixin, member) for member in vars(mixin) if member[0] != "_")
        if hasattr(method, "command")
    }
    for method in [methods[name]] if name in methods else methods.values():
        command = method.command
        help = (inspect.getdoc(method) or "").partition("\n\nIn Python")[0] + command.more_help
        register = app.command(
            command.name, cls=GroupedHelp, help=help, epilog=_examples(*command.examples)
        )
        register(shell_function(command, method))
    return app


def _examples(*calls: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  cfsql {call}" for call in calls)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cfsql {__version__}")
        raise typer.Exit


def _cfsql(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A neighbourhood recommender whose algorithm is plain SQL on DuckDB."""
