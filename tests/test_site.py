"""`sync`, `status` and `rollback` on SQLite, and what each purpose promises."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, cli, clustered, write_pairs

import cfsql
from cfsql.errors import DataError
from cfsql.ranking.model import built_in
from cfsql.serving.nights import Night
from cfsql.site import learning
from cfsql.site.status import problem
from cfsql.tasks.tune import Tuned

SHOP = ROOT / "data/shop"
DEAD, NEW, SOLD_OUT = "507", "108", "103"
TRENDING = '\n[placements]\ntop = { purpose = "trending" }\n'


def ids(rows):
    return [row["item_id"] for row in rows]


def write_site(placements, orders=SHOP / "orders.csv"):
    sources = f"[events]\nsource = '{orders}'\n[catalogue]\nsource = '{SHOP / 'products.csv'}'"
    Path("cfsql.toml").write_text(f'target = "shop.sqlite"\n\n{sources}\n{placements}')


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The sample shop, with a candle that sold well last year and not since."""
    folder = tmp_path_factory.mktemp("site")
    orders = pd.read_csv(SHOP / "orders.csv", dtype=str)
    old = [
        (f"9{n:02}", "2024-01-05 10:00:00", f"C{n:02}", sku, title, "1")
        for n in range(1, 31)
        for sku, title in ((DEAD, "Advent candle"), ("502", "Pillar candle"))
    ]
    orders = pd.concat([pd.DataFrame(old, columns=orders.columns), orders])
    orders.to_csv(folder / "orders.csv", index=False)
    more = f"{DEAD},Advent candle,Candles,Birch,4.0,9\nPOST,Postage,Tea,Birch,3.0,99\n"
    (folder / "products.csv").write_text((SHOP / "products.csv").read_text() + more)
    config = folder / "cfsql.toml"
    with cfsql.connect() as db:
        db.init(folder / "orders.csv", catalogue=folder / "products.csv", config=config)
        new = f"""[placements.new]\npurpose = "for-you"\nwhere = "item_id in ('{NEW}', '407')"\n"""
        config.write_text(config.read_text() + new)
        db.sync(config)
    with cfsql.live(folder / "shop.sqlite") as live:
        yield live, orders.assign(Quantity=orders.Quantity.astype(int)), config


@pytest.mark.slow
def test_no_placement_shows_a_fee_a_dead_good_or_what_is_sold_out(site):
    live, orders, _ = site
    users, items = orders.Customer.dropna().unique(), orders.SKU.unique()
    for placement in ("home", "again", "together", "similar", "trending"):
        rows = [row for user in (*users, None) for row in live.recommend(user, placement=placement)]
        rows += [row for item in items for row in live.similar(item, placement=placement)]
        assert rows
        assert not {"POST", DEAD, SOLD_OUT} & set(ids(rows)), placement
        assert not any("Postage" in (row["reason"] or "") for row in rows)


@pytest.mark.slow
def test_for_you_is_new_to_the_user_and_buy_again_is_not(site):
    live, orders, _ = site
    kept = orders.groupby(["Customer", "SKU"]).Quantity.sum()
    for user in orders.Customer.dropna().unique():
        bought = {sku for sku, units in kept[user].items() if units > 0}
        assert len(home := ids(live.recommend(user))) == 10
        assert not set(home) & set(kept[user].index)
        showable = {sku for sku in bought - {"POST", DEAD} if not sku.endswith("03")}
        assert set(ids(live.recommend(user, n=50, placement="again"))) == showable


@pytest.mark.slow
def test_a_new_product_has_a_page_and_a_place(site):
    live, orders, _ = site
    assert NEW not in set(orders.SKU)
    for placement in ("similar", "together"):
        assert ids(live.similar(NEW, placement=placement))[0].startswith("10")
    assert NEW in ids(live.similar("101", placement="similar"))
    for user in ("C01", "a stranger"):
        assert set(ids(live.recommend(user, placement="new"))) == {NEW, "407"}


@pytest.mark.slow
def test_bought_together_starts_with_what_shares_orders(site):
    live, orders, _ = site
    baskets = orders[orders.Quantity > 0].groupby("SKU").Order.agg(set)
    for item in set(baskets.index) - {"POST"}:
        first = ids(live.similar(item, placement="together"))[0]
        assert len(baskets[item] & baskets[first]) >= 2


@pytest.mark.slow
def test_status_prints_every_placements_options(site):
    shown = cli("status", "--config", site[2]).stdout
    assert 'via = "basket"' in shown
    assert "sold_within = 90" in shown
    assert shown.count(", tuned on ") == 3


@pytest.mark.slow
@pytest.mark.parametrize("has_looks", [False, True])
def test_the_purposes_work_without_times_or_baskets(db, has_looks):
    pairs = clustered()
    if has_looks:
        rows = [(*pair, "view") for pair in pairs] + [(*pair, "purchase") for pair in pairs[::2]]
        pd.DataFrame(rows, columns=["user", "item", "event"]).to_csv("log.csv", index=False)
    else:
        write_pairs("log.csv", pairs)
    names = ("for-you", "buy-again", "bought-together", "similar", "trending", "reorder")
    lines = "".join(f'{name} = {{ purpose = "{name}" }}\n' for name in names)
    head = 'target = "shop.sqlite"\n[events]\nsource = "log.csv"\n[rules]\ntune = false\n'
    Path("cfsql.toml").write_text(f"{head}[placements]\n{lines}")
    db.sync()
    had = {item for user, item in (pairs[::2] if has_looks else pairs) if user == "0"}
    with cfsql.live("shop.sqlite") as live:
        assert set(ids(live.recommend("0", placement="buy-again"))) == had
        for name in ("for-you", "trending"):
            assert len(set(ids(live.recommend("0", placement=name))) - had) == 10
        for name in ("bought-together", "similar"):
            assert int(ids(live.similar("4", placement=name))[0]) % 4 == 0
        assert sorted(ids(live.rank("0", ["1", "4", "x"], placement="reorder"))) == ["1", "4", "x"]


@pytest.mark.slow
def test_tuning_is_repeated_after_four_weeks_and_a_worse_model_is_not_taken(monkeypatch):
    write_site(
        '[placements]\na = { purpose = "for-you" }\nb = { purpose = "for-you", variety = 1 }'
    )
    start, calls = learning.now(), []

    def night(days, lead):
        """Returns the model that is served. `lead` is how much better the search's model is."""

        def tuned(data, question, incumbent, **more):
            calls.append(days)
            return Tuned(built_in("itemcf", {"k": 5 + days}), 10 + lead, 10)

        monkeypatch.setattr(learning, "tuned", tuned)
        monkeypatch.setattr(learning, "now", lambda: start + timedelta(days=days))
        with cfsql.connect() as db:
            db.sync()
            [model] = {one["model"] for one in db.status().placements[0]}
        return model

    assert [night(0, 0), night(27, 1)] == ["itemcf --k 5"] * 2
    assert [night(28, -0.01), night(29, 1), night(56, 1)] == [
        *["itemcf --k 5"] * 2,
        "itemcf --k 61",
    ]
    assert calls == [0, 28, 56]


def test_a_wrong_column_is_named_with_its_line_and_nothing_is_kept(db):
    write_site('[placements]\nhome = { purpose = "for-you", where = "stok > 0" }')
    with pytest.raises(DataError, match=r"cfsql.toml, line 8: .*stok"):
        db.sync()
    assert not Path("cfsql.duckdb").exists()
    assert "failed. cfsql.toml, line 8" in db.status().problem[0]


@pytest.mark.slow
def test_both_lists_of_excluded_items_hold(db):
    Path("out.csv").write_text("item\n503\n502\n")
    own = '[placements]\ntop = { purpose = "trending", exclude = ["101"], sold_within = false }'
    write_site(f'[rules]\nexclude = "out.csv"\n{own}')
    db.sync()
    with cfsql.live("shop.sqlite") as live:
        listed = set(ids(live.recommend(n=100)))
    assert listed == set(pd.read_csv(SHOP / "products.csv", dtype=str).SKU) - {"503", "502", "101"}


@pytest.mark.slow
def test_only_the_files_own_sources_count_and_appended_orders_add_up(example):
    example.load(catalogue=pd.DataFrame({"item": ["film"], "title": ["Teapot Wars"]}))
    lines = (SHOP / "orders.csv").read_text().splitlines()
    text = 'target = "shop.sqlite"\n[events]\nsource = "today.csv"\n{}\n[placements]\n'
    text += 'page = {{ purpose = "similar" }}\ntop = {{ purpose = "trending" }}\n{}'
    trial = '[trial]\nplacement = "page"\ncontrol = 0.5\ncontrol_placement = "top"'
    for rows, append, table in [
        (lines[1:700], "", ""),
        (lines[650:], "append = true", trial),
        ([], "append = true", ""),
    ]:
        Path("today.csv").write_text("\n".join([lines[0], *rows]))
        Path("cfsql.toml").write_text(text.format(append, table))
        example.sync()
        with cfsql.live("shop.sqlite") as live:
            assert len(listed := ids(live.recommend(n=100, placement="top"))) == 32
            assert not {"film", "POST"} & set(listed)
            arms = {live.arm(user, "page") for user in range(20)}
            assert arms == ({"model", "control"} if table else {None})
    assert example.sql("select count(*) as n from events").n[0] == len(lines) - 1


@pytest.mark.slow
def test_a_cut_export_is_refused_and_a_monitor_is_told():
    shutil.copy(SHOP / "orders.csv", "orders.csv")
    write_site(TRENDING, "orders.csv")
    assert "Run `cfsql sync`" in cli("status", status=1).stderr
    assert not Path("shop.sqlite").exists()
    cli("sync")
    with cfsql.live("shop.sqlite") as live:
        live.record("C01", "101", "impression", placement="top")
        before, stored = live.recommend(), Path("cfsql.duckdb").read_bytes()
        [top] = json.loads(cli("status", "--format", "json").stdout)[0]["placements"]
        assert (top["purpose"], top["shown"], top["sold"]) == ("trending", 1, 0)

        Path("orders.csv").write_text("\n".join(Path("orders.csv").read_text().split("\n")[:40]))
        assert "--force" in cli("sync", status=1).stderr
        assert (live.recommend(), Path("cfsql.duckdb").read_bytes()) == (before, stored)
        assert "was refused" in cli("status", status=1).stderr

        cli("sync", "--force")
        assert live.recommend() != before
        cli("rollback")
        assert live.recommend() == before
    assert "variety = 0.5" in cli("status").stdout


def night(outcome, hours_ago):
    ended = datetime(2025, 1, 9, tzinfo=UTC) - timedelta(hours=hours_ago)
    return Night(1, ended, None if outcome in ("running", "killed") else ended, outcome, None, {})


@pytest.mark.parametrize(
    ("nights", "words"),
    [
        ([night("published", 25.9), night("failed", 50)], None),
        ([night("running", 0), night("published", 24)], None),
        ([night("published", 26.1)], "No night has ended since"),
        ([night("running", 3), night("published", 27)], "No night has ended since"),
        ([night("running", 0), night("failed", 1), night("published", 2)], "failed"),
        ([night("killed", 1), night("published", 2)], "was killed"),
        ([], "No night has ended yet"),
    ],
)
def test_what_a_monitor_is_told(nights, words):
    found = problem(nights, datetime(2025, 1, 9, tzinfo=UTC))
    assert words in found if words else found is None
