"""cfsql.toml: what it may say, and how a mistake in it is named."""

import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfsql.errors import UsageError
from cfsql.site.file import SiteFile
from cfsql.site.purposes import PURPOSES
from cfsql.site.settings import Site
from cfsql.site.shop import Traits
from cfsql.site.spelling import assigned

GOOD = """\
target = "shop.sqlite"
not_products = [
    "POST",
    7,
]

[events]
source = "orders.csv"

[rules]
where = "stock > 0"

[placements]
home = { purpose = "for-you" }
sale = { model = "itemcf", max_per = { brand = 2 } }

[placements.pages]
purpose = "similar"
variety = 1

[trial]
placement = "home"
control = 0.5
control_placement = "sale"
"""


def read(text, path="cfsql.toml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(text.encode())
    return Site.of(SiteFile.read(path))


@pytest.mark.parametrize("saved", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_paths_are_relative_to_the_file(saved):
    site = read(saved, "shop/site.toml")
    assert (site.target, site.db) == ("shop/shop.sqlite", Path("shop/cfsql.duckdb"))
    assert site.loads[0].sources == ["shop/orders.csv"]
    assert site.not_products == ["POST", "7"]
    assert [one.name for one in site.placements] == ["home", "sale", "pages"]
    assert site.trial == {"placement": "home", "control": 0.5, "control_placement": "sale"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("target", "traget", 1, "Did you mean target?"),
        ('"shop.sqlite"', '"postgresql://me:secret@db/shop"', 1, "PGPASSWORD"),
        ('"shop.sqlite"', '"postgresql://db/shop?password=secret"', 1, "PGPASSWORD"),
        ("    7,", "    7.5,", 2, "7.5 is none"),
        ("[events]", "[event]", 7, "Did you mean events?"),
        ("source", "sources", 8, "Did you mean source?"),
        ('source = "orders.csv"', "", 7, "events.source is missing"),
        ('"orders.csv"', '"orders.csv"\nappend = "yes"', 9, "true or false"),
        ('"orders.csv"', '"orders.csv"\ncolumns = { usr = "A" }', 9, "Did you mean user?"),
        ('"orders.csv"', '"orders.csv"\ncolumns = 3', 9, "columns cannot be 3"),
        ('"orders.csv"', '"orders.csv"\nthreads = 2', 9, "at the top of the file"),
        ("stock > 0", "stock >", 11, "one SQL condition"),
        ('"stock > 0"', "5", 11, "text in quotes"),
        ('"for-you"', '"foryou"', 14, "Did you mean for-you?"),
        ('{ purpose = "for-you" }', '"for-you"', 14, "must be a table"),
        ('purpose = "for-you"', "k = 5", 14, "needs a model, or a purpose"),
        ("home = {", '"a b" = {', 14, "letters, digits"),
        ("max_per", "max-per", 15, "Did you mean max_per?"),
        ("brand = 2", "brand = 0", 15, "whole number from 1"),
        ("max_per = { brand = 2 }", "ridge = 5, window = 3", 15, "--ridge"),
        ("variety = 1", "variety = 99", 19, "from 0 to 8"),
        ("variety = 1", "k = true", 19, "no true or false"),
        ("control = 0.5", "control = 50", 23, "from 0 to 1"),
        ('placement = "sale"', 'placement = "sales"', 24, "Did you mean sale?"),
        ('placement = "sale"', 'placement = "home"', 24, "the same placement"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, words, newline):
    with pytest.raises(UsageError) as raised:
        read(GOOD.replace(old, new, 1).replace("\n", newline))
    assert str(raised.value).startswith(f"cfsql.toml, line {line}: ")
    assert words in str(raised.value)
    assert "secret" not in str(raised.value)


def test_a_file_that_is_absent_or_no_toml_says_what_to_do():
    with pytest.raises(UsageError, match="cfsql init"):
        SiteFile.read()
    with pytest.raises(UsageError, match=r"line 1.*single quotes"):
        read('target = "C:\\shop\\x.sqlite"')


def test_the_rules_of_all_hold_beside_a_placements_own():
    text = GOOD.replace('"stock > 0"', '"stock > 0"\nmax_per = "category=3"\nvariety = 2')
    text = text.replace("variety = 1", 'variety = 1\nwhere = "is_new or price < 5"')
    home, sale, pages = (one.own for one in read(text).placements)
    assert (home["where"], home["variety"]) == ("stock > 0", 2)
    assert sale["max_per"] == {"category": 3, "brand": 2}
    assert (pages["where"], pages["variety"]) == ("(stock > 0\n) and (is_new or price < 5\n)", 1)


@pytest.mark.slow
@given(st.dictionaries(st.text(), st.text() | st.booleans() | st.lists(st.text()), max_size=3))
def test_any_text_is_written_so_that_it_reads_back(values):
    assert tomllib.loads(assigned(values, "\n")) == values


def test_reading_the_target_imports_no_engine():
    read(GOOD)
    code = (
        "import sys; from cfsql.site.file import SiteFile; site = SiteFile.read(); "
        "print(site.target, site.trial['control'], {'duckdb', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "shop.sqlite 0.5 set()\n", done.stderr


@pytest.mark.parametrize("has_all", [False, True])
def test_a_purposes_options_can_be_written_out_in_the_file(has_all):
    flags = [one.name for one in fields(Traits) if one.type is bool]
    traits = Traits(**dict.fromkeys(flags, has_all))
    options = {name: purpose.settings(traits) for name, purpose in PURPOSES.items()}
    head = GOOD.partition("[rules]")[0]
    site = read(head + "[placements]\n" + assigned(options, "\n"))
    assert {one.name: one.own for one in site.placements} == options


def test_a_slow_shop_keeps_its_goods_longer():
    limits = [
        PURPOSES["similar"].settings(Traits(has_times=True, busy_days=days))["sold_within"]
        for days in (0, 90, 91, 700)
    ]
    assert limits == [90, 90, 180, 720]
