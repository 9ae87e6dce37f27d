"""Writes a report as one HTML page, which needs no network, server or script."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from cfsql.errors import CfsqlError, UsageError
from cfsql.output.files import replacing


def check_page(path: Path, *libraries: str) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--report must end in .html, and {path} does not.")
    if missing := [name for name in ("jinja2", *libraries) if not find_spec(name)]:
        needed = " and ".join(missing)
        raise CfsqlError(f'--report needs {needed}. In the cfsql checkout: pip install ".[report]"')


def write_page(template: str, values: Mapping[str, object], path: Path) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from cfsql.output.terminal import inert

    templates = Environment(
        loader=PackageLoader("cfsql.output.html_report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"inert": inert, "thousands": "{:,}".format}
    page = templates.get_template(template).render(values)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")
