"""eval --report, as text and in a real browser."""

import html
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
        f"itemcf is best: it scores {gain:.1f}% above popular, and that is unlikely to be chance."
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


def test_a_lead_within_its_interval_could_be_chance(shop):
    lists = shop.recommend("itemcf", all=True)
    winner = lists.merge(frame(TEST), left_on=["user_id", "item_id"], right_on=["user", "item"])
    but_one = lists[lists.user_id != winner.user_id[0]]
    shop.evaluate("itemcf", test=frame(TEST), lists=but_one, report="r.html")
    assert headline("r.html").endswith("above lists, but that could be chance.")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": "usercf", "test": frame([("9", "10")])}, "no other model was tried"),
        ({"models": "usercf", "k": [8, 9]}, "No model is best: usercf K=8 and usercf K=9"),
        ({"k": 2, "n": 2}, "too few users"),
    ],
)
def test_little_data_gets_a_modest_verdict(example, options, words):
    example.evaluate(**{"test": frame(EXAMPLE_TEST)} | options, report="r.html")
    assert words in headline("r.html")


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
    assert page.locator("section h3").first.inner_text().startswith("User <i>")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawn = page.evaluate("[...document.images].map(i => i.naturalWidth && i.width)")
    assert len(drawn) == 8
    assert min(drawn) > 270
