"""Opens the database that a command's options describe, with results going where they say."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import typer

from cfsql.api import Database, connect
from cfsql.api.commands import Show
from cfsql.cli.options import Cluster, CommonOptions, pick
from cfsql.engine.answer import Answer
from cfsql.engine.failures import explained, is_closed_pipe
from cfsql.engine.resources import Machine
from cfsql.errors import UsageError, check_choice
from cfsql.ingest.options import Loading, Reading
from cfsql.options import flag
from cfsql.output.files import OutputFile, streaming, write
from cfsql.output.terminal import TerminalReporter


@contextmanager
def opened(options: dict[str, Any], table: Show | None) -> Iterator[Database[None]]:
    """`table` shows a result by default. Without one, the command's notes are its result."""
    sink = _sink(options) or table
    reporter = TerminalReporter(bool(options["show_sql"]), notes_are_results=sink is None)
    data = options.get("data")
    loading = pick(options, Loading.declared()) if "data" in options else {}
    if data is None and (loading or options.get("engine") == "spark"):
        asker = flag(next(iter(loading))) if loading else "--engine spark"
        raise UsageError(f"{asker} works on a file here. Name it with --data FILE.")
    if data is not None and options.get("save"):
        raise UsageError("--data leaves no database to --save to. Use --output, or load the file.")
    path = None if data else options["db"] or CommonOptions.db
    # A terminal that cannot show a character gets its escape.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with connect(
            path, verbose=reporter, **pick(options, Machine.declared(), Cluster.declared())
        ) as database:
            if data is not None:
                reading = pick(options, Reading.declared())
                database.into(_ignore).load(data, **loading, **reading)
            yield database.into(sink or _ignore)
            sys.stdout.flush()
        if isinstance(sink, OutputFile):
            reporter.note(f"Wrote {sink.path}.")
    except OSError as error:
        if not is_closed_pipe(error):
            raise explained(error) from error
        # The reader has had enough. The rest, which Python flushes on exit, goes nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(0) from None


def _sink(options: dict[str, Any]) -> Show | None:
    format = options["format"] or "table"
    if options["output"] is not None:
        return OutputFile.of(options["output"], None if format == "table" else format)
    check_choice("--format", format, ("table", "csv", "json"))
    return None if format == "table" else partial(_print, format, options["temp_dir"])


def _print(format: str, temp_dir: Path | None, answer: Answer) -> None:
    with streaming(sys.stdout.buffer, temp_dir) as path:
        write(answer, path, format)


def _ignore(answer: Answer) -> None:
    pass
