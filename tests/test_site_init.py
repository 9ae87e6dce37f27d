"""`init`: the placements that data supports, and the lines that are no products."""

import tomllib
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, clustered, write_pairs

from cfsql.errors import UsageError
from cfsql.site.file import SiteFile
from cfsql.site.settings import Site

ORDERS, PRODUCTS = ROOT / "data/shop/orders.csv", ROOT / "data/shop/products.csv"


def written(path="cfsql.toml"):
    Site.of(SiteFile.read(path))
    return tomllib.loads(Path(path).read_text())


def purposes(values):
    return [one["purpose"] for one in values["placements"].values()]


def test_a_shop_gets_every_purpose_its_stock_and_no_postage(db):
    db.init(ORDERS, catalogue=PRODUCTS)
    values = written()
    assert purposes(values) == [
        *("for-you", "buy-again", "bought-together", "similar", "trending", "reorder")
    ]
    assert (values["not_products"], values["rules"]) == (["POST"], {"where": "stock > 0"})
    assert [path.name for path in Path().iterdir()] == ["cfsql.toml"]


def test_an_empty_stock_is_not_sold_out_and_new_arrivals_get_a_row(db):
    write_pairs("pairs.csv", clustered())
    Path("products.csv").write_text("item,Stock,is_new\n1,,true\n2,0,false\n3,5,false\n")
    db.init("pairs.csv", catalogue="products.csv")
    values = written()
    assert values["rules"] == {"where": "Stock > 0 or Stock is null"}
    assert values["placements"]["new"] == {"purpose": "for-you", "where": "is_new"}


def test_it_keeps_the_options_of_loading_and_overwrites_nothing(db):
    write_pairs("pairs.csv", clustered())
    Path("site").mkdir()
    Path("site/shop.sqlite").write_text("someone else's")
    db.init("pairs.csv", config="site/a.toml", columns={"user": "item", "item": "user"})
    values = written("site/a.toml")
    assert purposes(values) == ["for-you", "similar", "trending", "reorder"]
    assert values["target"] == "shop-2.sqlite"
    assert values["events"] == {
        "source": "../pairs.csv",
        "columns": {"user": "item", "item": "user"},
    }
    with pytest.raises(UsageError, match="exists already"):
        db.init(ORDERS, config="site/a.toml")
    assert written("site/a.toml") == values


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"source": ORDERS, "to": "postgresql://me:secret@127.0.0.1/shop"}, "PGPASSWORD"),
        ({"source": "-"}, "name a file"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(db, given, words):
    with pytest.raises(UsageError, match=words):
        db.init(**given)
    assert not Path("cfsql.toml").exists()


def test_fees_are_told_from_products_that_resemble_them(db):
    """Each fee shows one sign. Each product has a fee's word, or an odd code, but not both."""
    rows = [(order, 1000 + order % 150, "Plate", 1) for order in range(300)]
    fees = {
        "2001": ("Next Day Delivery £5", range(3), 1),
        "2002": ("Versandkosten", range(3), 1),
        "SHIP": ('Royal Mail "shipping"\n# 2nd class', range(3), 1),
        "XX": ("Goodwill", range(4), -1),
        "KULJ": ("Kuljetus", range(100, 200), 1),
    }
    products = {
        "2003": ("Baroque carriage clock", range(9), 1),
        "2004": ("Postage stamp album", range(9), 1),
        "2005": ("Coffee", range(9), 1),
        "PADS": ("Cushion pads", range(9), 1),
        "MUG": ("Mug", range(280, 380), 1),
    }
    for code, (title, orders, quantity) in (fees | products).items():
        rows += [(order, code, title, quantity) for order in orders]
    orders = pd.DataFrame(rows, columns=["order_id", "sku", "title", "quantity"])
    orders.assign(customer=orders.order_id % 40).to_csv("orders.csv", index=False)
    db.init("orders.csv")
    assert set(written()["not_products"]) == set(fees)


def test_a_film_is_no_fee(db):
    rows = [
        (user, film, title) for user in range(3) for film, title in enumerate(["Delivery", "Up"])
    ]
    pd.DataFrame(rows, columns=["user", "item", "title"]).to_csv("films.csv", index=False)
    db.init("films.csv")
    assert "not_products" not in written()
