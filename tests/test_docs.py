"""Every example in the docs runs, and the docs cover every command and option."""

import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import typer
from support import BIN, ROOT, SAMPLE, cli

from cfsql.cli.app import app_for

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


@pytest.mark.slow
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
    if page.name == "shop.md":
        check_the_shop(page)


def test_the_readmes_query_gives_the_list_that_it_shows():
    blocks = dict(examples(ROOT / "README.md"))
    cli("load", SAMPLE)
    rows = [line.split(",") for line in shell(blocks["sql"]).splitlines()[1:]]
    shown = [line.split()[2:4] for line in blocks["console"].splitlines()[3:]]
    assert [[item, f"{float(score):.4f}"] for item, score in rows] == shown


def check_the_shop(page):
    """What the page promises of the files that its recipes have written."""
    orders = pd.read_csv("data/shop/orders.csv", dtype={"SKU": str})
    products = pd.read_csv("data/shop/products.csv", dtype={"SKU": str}).set_index("SKU")
    in_stock = set(products.index[products.stock > 0])
    pages = pd.read_csv("pages.csv", dtype={"item_id": str, "neighbour_id": str})
    assert set(pages.item_id) == set(orders.SKU) - {"POST"}
    assert set(pages.neighbour_id) <= in_stock

    weekly = pd.read_excel("weekly.xlsx", dtype=str).join(products.category, on="item_id")
    kept = orders.groupby(["Customer", "SKU"]).Quantity.sum()
    assert dict(weekly.user_id.value_counts()) == dict.fromkeys(orders.Customer.dropna(), 10)
    assert set(weekly.item_id) <= in_stock
    assert weekly.groupby(["user_id", "category"]).size().max() == 3
    assert weekly.reason.notna().all()
    assert not set(kept.index) & set(zip(weekly.user_id, weekly.item_id, strict=True))
    causes = weekly.dropna(subset="because_id").set_index(["user_id", "because_id"]).index
    assert kept.min() == 0 < kept[causes].min()


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in typer.main.get_command(app_for()).commands.items():
        assert f"cfsql {name}" in manual
        for flag in (flag for option in command.params for flag in option.opts):
            assert not flag.startswith("--") or flag in manual


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page}: {file}"
            assert not anchor or anchor in anchors(target), f"{page}: {file}#{anchor}"
