"""`outcome --report`: a trial as one HTML page, which needs no network, server or script."""

from importlib.util import find_spec
from pathlib import Path

from cfsql.errors import CfsqlError, UsageError
from cfsql.output.files import replacing


def check_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--report must end in .html, and {path} does not.")
    if not find_spec("jinja2"):
        raise CfsqlError('--report needs Jinja. In the cfsql checkout: pip install ".[report]"')


def write_page(findings: object, path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("cfsql.output.html_report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("trial.html.jinja").render(trial=findings)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")
