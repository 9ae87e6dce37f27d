"""Turns declared options into typer's, and groups them in --help."""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from cfsql.api.commands import Group, InShell
from cfsql.options import Options, flag, option
from cfsql.output.terminal import TerminalReporter

_HEADINGS = (
    "Everyday",
    "What is held out",
    "What a list may hold",
    "Time, repeats and ratings",
    "Who counts as a neighbour",
    "Scores",
    "Blends",
    "Without a database",
    "Reading files",
    "The machine",
)
_ALWAYS_SHOWN = ("Arguments", "Everyday", "What is held out", "What a list may hold")
_LONG_HELP = 30  # options, beyond which --help only names the rarer ones


@dataclass(frozen=True)
class CommonOptions(Options):
    """Where the data is, and where the result goes."""

    heading = "Everyday"

    db: Path = option(Path("cfsql.duckdb"), "FILE", "The database file.")
    format: str = option(
        "table", "NAME", "How to print the result.", choices=("table", "csv", "json")
    )
    output: str | None = option(
        None, "FILE", "Write the result to a .csv, .json, .jsonl, .parquet or .xlsx file."
    )
    show_sql: bool = option(False, None, "Print each SQL file that runs.", heading="The machine")


@dataclass(frozen=True)
class Direct(Options):
    heading = "Without a database"

    data: str | None = option(
        None, "FILE", "Work on this file of ratings, and keep no database.", repeatable=True
    )


@dataclass(frozen=True)
class Cluster(Options):
    heading = "The machine"

    engine: str = option(
        "duckdb", "NAME", "What runs the SQL; Spark needs --data.", choices=("duckdb", "spark")
    )
    master: str | None = option(None, "URL", "Spark's master, or a Spark Connect URL.")


def as_parameter(name: str, taken: InShell, is_required: bool = False) -> inspect.Parameter:
    """It is None unless it is given, so the API supplies the default and notices idle options."""
    declared, default = taken.option, taken.option.default
    help = declared.help + (f" One of {', '.join(declared.choices)}." if declared.choices else "")
    if default not in (None, (), {}) and not isinstance(default, bool):
        help += f" [default: {f'{default:g}' if isinstance(default, float) else default}]"

    def completed(incomplete: str) -> list[str]:
        return [one for one in taken.completions if one.startswith(incomplete)]

    if taken.is_positional:
        completion = completed if taken.completions else None
        described = typer.Argument(metavar=declared.metavar, help=help, autocompletion=completion)
    else:
        described = typer.Option(
            declared.flags or flag(name),
            metavar=declared.metavar,
            help=help,
            envvar="CFSQL_DB" if name == "db" else None,
            rich_help_panel=declared.heading,
        )
    kind = list[declared.kind] if declared.repeatable else declared.kind  # type: ignore[name-defined]
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if is_required else None,
        annotation=Annotated[kind if is_required else kind | None, described],
    )


def pick(options: Mapping[str, Any], *groups: Group) -> dict[str, Any]:
    """The options of these groups that were given."""
    return {name: options[name] for g in groups for name in g if options.get(name) is not None}


class GroupedHelp(TyperCommand):
    """A command whose help has headings, and only names the rarer options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["help_all"] = "--help-all" in args
        if not ctx.resilient_parsing:
            _, _, given = self.make_parser(ctx).parse_args(list(args))
            for parameter, times in Counter(given).items():
                if times > 1 and not parameter.multiple:
                    TerminalReporter().note(f"{parameter.opts[0]} is given twice; the last counts.")
        return super().parse_args(ctx, args)

    def get_help_option_names(self, ctx: Any) -> list[str]:
        return [*super().get_help_option_names(ctx), "--help-all"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {heading: [] for heading in ("Arguments", *_HEADINGS)}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or _HEADINGS[0]
                is_argument = parameter.param_type_name == "argument"
                sections.setdefault("Arguments" if is_argument else heading, []).append(record)
        is_brief = not ctx.meta.get("help_all") and sum(map(len, sections.values())) > _LONG_HELP
        named = []
        for heading, records in sections.items():
            if records and is_brief and heading not in _ALWAYS_SHOWN:
                named.append((heading, re.findall(r"--[\w-]+", " ".join(r[0] for r in records))))
            elif records:
                with formatter.section(heading):
                    formatter.write_dl(records)
        if named:
            with formatter.section(f"More options, which `cfsql {self.name} --help-all` explains"):
                for heading, flags in named:
                    text = f"{heading}: {' '.join(flags)}"
                    first, *more = textwrap.wrap(text, formatter.width - 6, break_on_hyphens=False)
                    formatter.write("\n      ".join([f"  {first}", *more]) + "\n")
