"""`--report`: an evaluation as one HTML page, which needs no network, server or script."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cfsql.engine.base import Row
from cfsql.output import pages


@dataclass(frozen=True)
class Findings:
    """All that the page says. It only words and draws these figures."""

    rows: Sequence[Row]  # every run, with its differences from the best entrant
    period_rows: Sequence[Row]  # the same for each period of a backtest
    best: Row
    rival: Row | None  # whom the headline compares the best with
    simple_rules: Mapping[str, str]  # what each recommends, by its name
    fallback: str | None  # what filled everyone's short lists
    leaks: Mapping[str, str]  # warnings, by the name of the model that may have seen the test
    unverified: Sequence[str]  # other tools' lists, whose training data we cannot know
    worth: str | None  # the column of the catalogue
    settings: Sequence[str]  # of each entrant, in the order of the rows
    split: Any
    start: str  # of a test by time
    until: str | None
    sides: Mapping[str, Row]
    notes: Sequence[str]
    example_model: Any
    examples: Sequence[Row]
    histories: Sequence[Row]  # of the users in the examples
    command: str


def check_page(path: Path) -> None:
    pages.check_page(path, "matplotlib")


def write_page(findings: Findings, path: Path) -> None:
    from cfsql import __version__
    from cfsql.output.html_report.charts import Charts

    charts = Charts(findings.rows, findings.period_rows, findings.best)
    values = vars(findings) | {"charts": charts, "version": __version__}
    pages.write_page("page.html.jinja", values, path)
