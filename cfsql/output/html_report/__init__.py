"""`--report`: an evaluation as one HTML page, which needs no network, server or script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cfsql.engine.base import Row
from cfsql.errors import CfsqlError, UsageError
from cfsql.output.files import replacing


@dataclass(frozen=True)
class Findings:
    """All that the page says. It only words and draws these figures."""

    rows: Sequence[Row]  # every run, with its differences from the best entrant
    best: Row
    settings: Sequence[str]  # of each entrant, in the order of the rows
    split: Any
    cutoff: object
    sides: Mapping[str, Row]
    notes: Sequence[str]
    example_model: Any
    examples: Sequence[Row]
    histories: Sequence[Row]  # of the users in the examples
    command: str


def check_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--report must end in .html, and {path} does not.")
    if not (find_spec("jinja2") and find_spec("matplotlib")):
        raise CfsqlError(
            '--report needs Jinja and matplotlib. In the cfsql checkout: pip install ".[report]"'
        )


def write_page(findings: Findings, path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from cfsql import __version__
    from cfsql.output.html_report.charts import Charts
    from cfsql.output.terminal import inert

    templates = Environment(
        loader=PackageLoader("cfsql.output.html_report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"inert": inert, "thousands": "{:,}".format}
    page = templates.get_template("page.html.jinja").render(
        vars(findings), charts=Charts(findings.rows, findings.best), version=__version__
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")
