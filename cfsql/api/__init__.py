"""The Python API: one method for each command. docs/python.md is its manual.

A method imports its larger tasks itself, so that no command waits for the code of all the others.
"""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from cfsql.api.connection import FilePath
from cfsql.api.data import DataMethods
from cfsql.api.erasure import ErasureMethods
from cfsql.api.evaluation import EvaluationMethods
from cfsql.api.lists import ListsMethods
from cfsql.api.publishing import PublishingMethods
from cfsql.api.serving import ServingMethods
from cfsql.api.site import SiteMethods
from cfsql.api.tuning import TuningMethods
from cfsql.engine.answer import Answer
from cfsql.engine.reporter import Reporter
from cfsql.engine.resources import Resources
from cfsql.errors import UsageError, check_choice
from cfsql.output.files import OutputFile
from cfsql.workspace.base import Result, Sink
from cfsql.workspace.local import LocalWorkspace

if TYPE_CHECKING:
    import pandas as pd


def connect(
    path: FilePath | None = None,
    *,
    threads: int | None = None,
    memory_limit: str | None = None,
    batch_size: int | None = None,
    temp_dir: FilePath | None = None,
    engine: str = "duckdb",
    master: str | None = None,
    verbose: bool | Reporter = False,
    wait: float | None = None,
) -> "Database[pd.DataFrame]":
    """Connects to a database file, or to memory without a path.

    The file is locked only while a method runs, which waits `wait` seconds for others.
    `verbose` prints notes and progress.
    """
    check_choice("--engine", engine, ("duckdb", "spark"))
    if verbose is True:
        from cfsql.output.terminal import TerminalReporter

        verbose = TerminalReporter()
    where = (
        None if path in (None, ":memory:") else Path(path),
        Resources.of(threads, memory_limit, batch_size, wait),
        verbose or Reporter(),
        None if temp_dir is None else Path(temp_dir),
    )
    if engine == "spark":
        from cfsql.workspace.cluster import open_workspace

        return Database(open_workspace(*where, master), _as_frame)
    if master is not None:
        raise UsageError("--master is for Spark. Add --engine spark, or leave it out.")
    return Database(LocalWorkspace(*where), _as_frame)


def _as_frame(answer: Answer) -> "pd.DataFrame":
    return cast("pd.DataFrame", answer.relation.df())


class Database(
    DataMethods[Result],
    ErasureMethods[Result],
    ListsMethods[Result],
    EvaluationMethods[Result],
    TuningMethods[Result],
    ServingMethods[Result],
    PublishingMethods[Result],
    SiteMethods[Result],
):
    """Made by `connect`. Methods return DataFrames; see `into` for files.

    `**options` are those of the command, with underscores: `--min-support 2` is `min_support=2`.
    """

    def into(self, target: FilePath | Sink[None]) -> "Database[None]":
        """The same database, with results streamed to a CSV, JSON, Parquet or xlsx file."""
        return Database(self._workspace, target if callable(target) else OutputFile.of(target))
