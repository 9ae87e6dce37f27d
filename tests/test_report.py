"""eval --report, as text and in a real browser."""

import html
import json
import re
import shlex
import shutil
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import EXAMPLE_TEST, cli, clustered, frame, records

import cfsql
from cfsql import UsageError
from cfsql.store import results

HOSTILE = '<img src=x onerror="document.title=1"></li><script>alert(1)</script>{{ 7 * 7 }} $x^$'
CHINESE = "霸王别姬"
TITLE = f"{CHINESE} {HOSTILE} \u202e{'W' * 90}"
TOOL = "<b>$模型^$"
TEST = sorted(set(clustered(seed=1)) - set(clustered()))


def headline(path):
    text = re.search(r"<h1>(.*?)</h1>", Path(path).read_text("utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<.*?>", "", text)).split())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The page, and the same figures with the best model first."""
    path = tmp_path_factory.mktemp("report") / "report.html"
    train, test = (frame([(f"<i>{u}", i) for u, i in side]) for side in (clustered(), TEST))
    titles = pd.DataFrame({"item": range(40), "title": TITLE})
    with cfsql.connect() as db:
        db.load(train, titles=titles)
        lists = {TOOL: frame([(user, HOSTILE) for user in train.user] + [("<i>1", "1")])}
        shown = db.evaluate(["popular", "itemcf"], test=test, lists=lists, report=path)
        assert list(shown.model) == ["popular", "itemcf", TOOL]
        return path, records(db.evaluate(["itemcf", "popular"], test=test))


def test_it_opens_with_who_is_best_by_how_much_and_whether_by_chance(report):
    path, (best, second) = report
    gain = 100 * (best["ndcg"] / second["ndcg"] - 1)
    assert headline(path) == (
        f"itemcf scores {gain:.1f}% above popular, the best simple rule, "
        "and that is unlikely to be chance."
    )
    lead, margin = -second["ndcg_diff"], second["ndcg_diff_ci"]
    assert f"{lead - margin:.2f} and {lead + margin:.2f} points" in path.read_text("utf-8")


def test_charts_hold_names_as_text_and_start_at_zero(report):
    images = re.findall(r'base64,([^"]+)"', report[0].read_text("utf-8"))
    charts = [
        {text.strip() for text in ElementTree.fromstring(b64decode(one)).itertext()}
        for one in images
    ]
    assert len(charts) == 8
    assert TOOL in charts[0]
    assert all(texts & {"0", "0.0", "0.00"} for texts in charts)


@pytest.mark.slow
def test_a_lead_within_its_interval_could_be_chance(shop):
    lists = shop.recommend("popular", all=True, n=1)[["user_id", "item_id"]]
    user, item = next(pair for pair in TEST if pair not in set(lists.itertuples(index=False)))
    lists.loc[lists.user_id == user, "item_id"] = item
    lucky = [pair for pair in TEST if pair[0] != user] + [(user, item)]
    shop.evaluate("popular", test=frame(lucky), lists=lists, n=1, report="r.html")
    assert headline("r.html").endswith("the best simple rule, but that could be chance.")


@pytest.mark.slow
def test_the_simple_rules_compete_unasked_and_the_page_has_the_tables_figures(shop):
    test = frame([*TEST, *((f"new {at}", "1") for at in range(30))])
    for fallback in (None, "popular"):
        model, rule = shop.evaluate(["itemcf", "popular"], test=test, fallback=fallback).ndcg
        assert (
            shop.evaluate("itemcf", test=test, fallback=fallback, report="r.html").ndcg[0] == model
        )
        assert f"scores {100 * (model / rule - 1):.1f}% above popular" in headline("r.html")
        assert f"It is {model:.2f} against {rule:.2f}," in Path("r.html").read_text("utf-8")
        assert ("among users with a history" in headline("r.html")) == (fallback is None)


def habits():
    """Each day, each of 40 users buys their own two items again, and one of the others."""
    rows = [
        (user, item, f"2024-01-0{day}")
        for day in range(1, 6)
        for user in range(40)
        for item in (user % 20, 20 + user % 7, (user * day * 7) % 27)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


@pytest.mark.slow
def test_a_simple_rule_that_wins_a_backtest_makes_the_headline(db):
    db.load(habits(), catalogue=pd.DataFrame({"item": range(27), "price": 2}))
    options = {"periods": 2, "days": 1, "include_seen": True, "worth": "price"}
    db.evaluate("usercf", **options, n=2, report="r.html")
    said, page = headline("r.html"), Path("r.html").read_text("utf-8")
    assert said.startswith("No model beats the simple rule again: it scores")
    assert said.endswith(
        "above usercf, and that is unlikely to be chance. It lost in none of 2 periods."
    )
    assert "Lead of again over usercf" in page
    assert "This is not added revenue" in page


@pytest.mark.slow
def test_a_lead_that_fails_in_a_period_is_not_called_sure(db):
    """Pairs of users share their tastes, but on the last day only the best-seller is a hit."""
    rows = [(user, f"a{user // 2}", 1) for user in range(200)]
    rows += [(user, f"b{user // 2}", 1 + user % 2) for user in range(200)]
    rows += [(f"early {at}", "novelty", 1) for at in range(5)]
    rows += [(f"fan {at}", item, 1) for at in range(40) for item in ("tea", f"own {at % 2}")]
    rows += [(f"early {at}", "tea", 3) for at in range(5)] + [("early 0", "odd", 1)]
    rows += [(user, "none foresees it", 3) for user in range(40)]
    db.load(pd.DataFrame(rows, columns=["user", "item", "time"]).assign(time=day_of))
    db.evaluate("itemcf", periods=2, days=1, n=1, report="r.html")
    assert headline("r.html").endswith(
        "but only on average. It lost in 1 of 2 periods, including the latest."
    )


def day_of(table):
    return "2024-01-0" + table.time.astype(str)


def store_tuned(db, split):
    """As `tune` leaves it."""
    with db._workspace.command():
        results.save_tuned(db._workspace.store, {"model": "itemcf", "k": 5}, split)


@pytest.mark.slow
def test_a_leak_opens_the_headline(shop):
    store_tuned(shop, {"split": "random", "fraction": 0.2, "seed": 1, "folds": 1})
    shop.evaluate("tuned", report="r.html")
    assert headline("r.html").startswith("Not a fair test: tuned was tuned on data that may")
    assert headline("r.html").endswith("but that proves nothing.")


def test_a_leak_follows_the_model_to_another_name_and_into_a_file(shop, recorder):
    split = {"split": "random", "fraction": 0.2, "seed": 1}
    store_tuned(shop, split)
    shop.fit("tuned", as_="weekly")
    Path("model.json").write_text(json.dumps({"model": "usercf", "split": split}))
    shop.evaluate(["weekly", "model.json"])
    assert sum("may have seen these test pairs" in note for note in recorder.notes) == 2


RELEASED = {"split": "time", "fraction": 0.2, "seed": 0, "folds": 1}  # all that d4f56bd stored
SEEN = RELEASED | {"latest_seen": "2024-01-03 00:00:00"}


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("stored", "asked", "leaks"),
    [
        (RELEASED, {"split": "time"}, True),  # it does not say how far it has seen
        (SEEN, {"split": "time", "seed": 4}, False),
        (SEEN, {"periods": 1, "days": 1}, False),
        (SEEN, {"periods": 3, "days": 1}, True),
        (RELEASED, {}, True),
        (RELEASED | {"split": "random"}, {"fraction": 0.1}, False),
        (RELEASED | {"split": "random"}, {"fraction": 0.3}, True),
        (RELEASED | {"split": "random"}, {"split": "time"}, True),
        (SEEN, {"at": "2024-01-04"}, False),
        (SEEN, {"at": "2024-01-03"}, True),
        (SEEN | {"split": "random"}, {"at": "2024-01-04"}, False),
        (SEEN, {"test": habits().query("time > '2024-01-03'")}, False),
        (SEEN, {"test": habits().query("time >= '2024-01-03'")}, True),
    ],
)
def test_tuned_leaks_unless_its_own_split_kept_the_test_out(db, recorder, stored, asked, leaks):
    db.load(habits())
    store_tuned(db, stored)
    db.evaluate("tuned", include_seen=True, **asked)
    assert any("may have seen these test pairs" in note for note in recorder.notes) == leaks


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": "popular"}, "no other model was tried. There are too few users"),
        (
            {"models": "usercf", "test": frame([("9", "10")])},
            "No model is best: usercf and the simple rule popular both score",
        ),
        ({"k": 2, "n": 2}, "too few users"),
    ],
)
def test_little_data_gets_a_modest_verdict(example, options, words):
    example.evaluate(**{"test": frame(EXAMPLE_TEST)} | options, report="r.html")
    assert words in headline("r.html")


@pytest.mark.slow
def test_its_command_makes_the_same_page_again():
    frame(clustered()).to_csv("my data.csv", index=False)
    cli("eval", "blend", "--data", "my data.csv", "--normalize", "--n", 3, "--report", "r.html")
    page = Path("r.html").read_text("utf-8")
    Path("r.html").unlink()
    cli(*shlex.split(html.unescape(re.search("<pre><code>cfsql (.*)</code>", page)[1])))
    assert Path("r.html").read_text("utf-8") == page


def test_it_must_be_named_html(example):
    with pytest.raises(UsageError, match=r"\.html"):
        example.evaluate(report="report.pdf")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser_it_fits_and_users_text_stays_text(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(report[0].as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report[0].as_uri()]
    assert complaints == []
    assert page.locator("script, [onerror], bdi *").count() == 0
    assert page.locator("ol bdi").first.inner_text() == TITLE.replace("\u202e", r"\u202e")
    assert page.locator("section h3").first.inner_text() == "Example 1"
    assert "<i>" not in page.locator("section").first.inner_text()  # which each user's id has
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawn = page.evaluate("[...document.images].map(i => i.naturalWidth && i.width)")
    assert len(drawn) == 8
    assert min(drawn) > 270
