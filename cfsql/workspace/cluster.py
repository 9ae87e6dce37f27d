"""Starts a workspace on Spark. docs/spark.md is the manual."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from cfsql.engine.reporter import Reporter
from cfsql.engine.resources import Resources
from cfsql.errors import CfsqlError, UsageError
from cfsql.workspace.base import Workspace


def open_workspace(
    path: Path | None,
    resources: Resources,
    reporter: Reporter,
    temp_dir: Path | None,
    master: str | None,
) -> Workspace:
    """Imports pyspark only once it is known to be able to start."""
    if path is not None:
        raise UsageError("Spark works on files, not on a database. Connect without a path.")
    if not (find_spec("pyspark") and find_spec("sqlglot")):
        raise CfsqlError(
            '--engine spark needs the extra cfsql[spark]. In the checkout: pip install ".[spark]"'
        )
    master = master or f"local[{resources.threads}]"
    java_home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=java_home and str(Path(java_home, "bin")))
    if not java and not master.startswith("sc://"):
        raise CfsqlError(
            "Spark needs Java. Install Java 17, which suits every version of Spark (on Debian, "
            "openjdk-17-jre-headless), and put it on PATH or in JAVA_HOME."
        )
    from cfsql.workspace.spark import SparkWorkspace

    return SparkWorkspace(resources, reporter, temp_dir, master)
