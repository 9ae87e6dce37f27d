"""Every example in the docs runs, and the docs cover every command and option."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import typer
from support import BIN, ROOT, SAMPLE, cli

from cfsql.cli.commands import app

PAGES = [ROOT / "README.md", ROOT / "sql/README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Blocks marked `text` need a cluster, an install or a long time, and are left out."""
    pattern = r"^```(sh|sql|python|console)\n(.*?)^```"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


def run(command, **options):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "80"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(script):
    return run([BIN / "duckdb", "-bail", "-csv", "-readonly", "cfsql.duckdb"], input=script)


@pytest.fixture(autouse=True)
def like_a_checkout(in_empty_folder):
    for folder in ("data", "sql"):
        Path(folder).symlink_to(ROOT / folder)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page):
    if page.parent.name == "sql":
        cli("load", SAMPLE)
    for language, code in examples(page):
        if language == "console":
            command, _, shown = code.removeprefix("$ ").partition("\n")
            assert run(["sh", "-ec", command]).split() == shown.split()
        elif language == "sql":
            assert len(shell(code).splitlines()) > 1
        else:
            run([BIN / "python", "-c", code] if language == "python" else ["sh", "-ec", code])


@pytest.mark.parametrize("side", ["item", "user"])
def test_the_shell_gives_the_lists_of_the_command(side):
    cli("load", SAMPLE)
    [(_, script)] = examples(ROOT / "sql/README.md")
    script = script.replace("rank/item_", f"rank/{side}_")
    script = script.replace("insert into", f"set variable side = '{side}';\ninsert into")
    ours = cli("recommend", f"{side}cf", "--user", 42, "--format", "csv").stdout
    assert [line.split(",")[:4] for line in shell(script).splitlines()] == [
        line.split(",")[:4] for line in ours.splitlines()
    ]


def test_the_shell_gives_the_metrics_of_the_command():
    def reading(names):
        return "".join(f".read sql/{name}.sql\n" for name in names.split())

    cli("load", SAMPLE)
    script = (
        reading("shell split/pairs split/test split/train")
        + reading("graph/start graph/nodes graph/edges graph/sets evaluate/listed")
        + "set variable everyone = false;\n"
        + "set variable nodes = (select max(node) + 1 from cf.nodes);\n"
        + reading("rank/served model/reached model/wanted model/sources model/cooccurrences")
        + reading("model/similarities model/neighbours rank/loads rank/item_loads rank/item_terms")
        + reading("rank/scores rank/lists evaluate/runs evaluate/user_metrics evaluate/run_metrics")
        + reading("evaluate/estimates evaluate/evaluations")
        + "select * from answer;"
    )
    ours = cli("eval", "itemcf", "--format", "csv").stdout
    assert shell(script).replace("NULL", "").split() == ours.split()


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in typer.main.get_command(app).commands.items():
        assert f"cfsql {name}" in manual
        for flag in (flag for option in command.params for flag in option.opts):
            assert not flag.startswith("--") or flag in manual


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"


def test_every_sql_file_states_its_output():
    for path in ROOT.glob("sql/**/*.sql"):
        assert re.match(r"(--.*\n)+-- Output: ", path.read_text()), path
