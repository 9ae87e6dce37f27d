"""The console, in a real browser."""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from reference_live import ANN, REVERSED, TEA
from server_support import TOKEN, behind_nginx, serving

import cfsql
from cfsql.serving import nights, target_at, trial
from cfsql.serving.target import now

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
DOT = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'/>"
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
EXTRAS = [f"extra {number}" for number in range(9)]
HOME = replace(
    TEA,
    name="home",
    items=[*TEA.items, *EXTRAS, MARKUP],
    best_sellers=TEA.best_sellers + EXTRAS,
    lists=TEA.lists | {MARKUP: [(MARKUP, 1.0, 1.0)]},
    attributes=TEA.attributes | {(MARKUP, MARKUP): [MARKUP]},
)
DESKTOP, PHONE = 1280, 360


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    from playwright.sync_api import sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """It keeps its `complaints`, and the addresses that it has `requested`."""
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.complaints, page.requested = [], []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        page.on("dialog", lambda dialog: page.complaints.append(dialog.message))
        yield page


def publish(address):
    with target_at(address) as target:
        with nights.night(target) as night:
            HOME.publish(address)
            replace(HOME, name="sale", lists=HOME.lists | REVERSED.lists).publish(
                address, keep_others=True
            )
            replace(HOME, name="alike").publish(address, keep_others=True)
            purposes = [{"placement": "alike", "purpose": "similar"}]
            night.details = {"events": 1234, "users": 3, "items": 15, "placements": purposes}
        for item, picture in {"mug": DOT, MARKUP: f'javascript:alert(2)//"{MARKUP}'}.items():
            setting = "update items set picture = $picture where item_id = $item"
            target.rows(setting, picture=picture, item=item)


def placement(page, name):
    return page.get_by_role("region", name=f"Placement {name}")


def titles(page, name="home"):
    return placement(page, name).locator(".title")


def expect_list(page, items, name="home"):
    expect(titles(page, name)).to_have_text([f"Title {item}" for item in items])


def check_access(page):
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_shopkeepers_round(page, address):
    publish(address)
    with serving(address, "--rest-after", 1, token=None) as server, cfsql.live(address) as live:
        for width in (DESKTOP, PHONE):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(server.url)
            look_at_lists(page)
            ask_why_not(page, live)
            look_at_markup(page)
        for table in ("events", "impressions", "shown", "assignments"):
            assert not live.target.rows(f"select * from {table}")

        page.get_by_role("link", name="Status").click()
        expect(page.get_by_text("Nothing is recorded for “home”")).to_be_visible()
        expect(page.get_by_text("No trial has run.")).to_be_visible()
        for night, publication, headline in (
            (0, 0, "Last night went well"),
            (1, 25, "Last night's lists were rolled back"),
            (27, 27, "The lists are out of date"),
        ):
            for table, column, hours in (
                ("nights", "started_at", night),
                ("publication", "published_at", publication),
            ):
                dating = f"update {table} set {column} = $time"
                live.target.rows(dating, time=now() - timedelta(hours=hours))
            page.reload()
            expect(page.get_by_role("heading", level=1)).to_have_text(headline)
        run_a_day(address)
        for width in (DESKTOP, PHONE):
            page.set_viewport_size({"width": width, "height": 800})
            page.reload()
            look_at_status(page)
    assert page.complaints == []
    assert all(url.startswith((server.url, "data:")) for url in page.requested)


def look_at_lists(page):
    expect_list(page, HOME.best_sellers[:10])
    expect(page.get_by_text("To see “alike”, open a product's page")).to_be_visible()
    placement(page, "home").get_by_role("link", name="Next page").click()
    expect_list(page, HOME.best_sellers)

    page.get_by_role("link", name=ANN).click()
    expect_list(page, ["mug", "spoon", "sencha", "pot", *EXTRAS[:6]])
    expect_list(page, ["spoon", "mug", "sencha", "pot", *EXTRAS[:6]], "sale")
    expect(page.locator("#history .title")).to_have_text("Title assam")
    expect(placement(page, "home").locator("img")).to_have_js_property("naturalWidth", 4)

    placement(page, "home").get_by_label("Add to the visit: Title sencha").click()
    for _ in ("now", "after a reload"):
        expect_list(page, ["pot", "mug", "spoon", *EXTRAS[:7]])
        expect(placement(page, "home").locator(".detail").first).to_have_text(
            "goes with Title sencha"
        )
        page.reload()
    expect_list(page, ["pot", "spoon"], "alike")
    page.get_by_text("Filter the lists").click()
    page.get_by_label("Column").select_option("kind")
    expect(page.locator("#values option")).to_have_attribute("value", "china")
    page.get_by_label("Value").fill("china")
    page.keyboard.press("Enter")
    expect_list(page, ["pot", "mug"])
    check_access(page)
    page.go_back()
    page.go_back()
    expect(titles(page).first).to_have_text("Title mug")

    titles(page).nth(2).click()
    expect(page.locator("#heading")).to_have_text(f"Title sencha, as customer {ANN} sees its page")
    expect_list(page, ["pot", "spoon"], "alike")
    page.get_by_role("link", name="Leave this page").click()


def ask_why_not(page, live):
    search = page.get_by_label("Find a product")
    search.fill("%")
    expect(page.get_by_role("status")).to_contain_text("No product or customer matches “%”.")
    search.fill("ÁSSAM title")
    expect(page.locator("#found .detail")).to_have_text("assam · Why not?")
    live.set_available("assam", False)
    page.get_by_label("Why not? Title assam").click()
    sentences = [re.compile("already chosen it"), re.compile("It is sold out")]
    expect(placement(page, "home").locator(".why p")).to_have_text(sentences)
    check_access(page)
    live.set_available("assam", True)
    page.reload()
    expect(search).to_have_value("ÁSSAM title")
    expect(placement(page, "home").locator(".why p")).to_have_text(sentences[:1])


def look_at_markup(page):
    page.get_by_label("Find a product").fill("ONERROR")
    page.get_by_role("link", name=MARKUP, exact=True).click()
    expect(titles(page).first).to_have_text(f"Title {MARKUP}")
    titles(page).first.click()
    expect(page.locator("#heading")).to_contain_text(f"Title {MARKUP}, as customer {MARKUP}")
    expect(page.locator(".product")).to_contain_text(f"{MARKUP}: {MARKUP}")
    assert {one.get_attribute("src") for one in page.locator("img").all()} <= {DOT}


def run_a_day(address):
    """Under the model every other user buys, and in the control one in ten."""
    with target_at(address) as target:
        trial.set_standing(target, "home", 0.5, "sale")
        with suppress(cfsql.DataError), nights.night(target):
            raise cfsql.DataError(f"The export is cut at {MARKUP}.")
    events = [{"user_id": "x", "item_id": "pot", "event": "click", "placement": MARKUP}]
    with cfsql.live(address) as live:
        for user in range(400):
            live.recommend(user, n=1)
            seen = {"user_id": user, "item_id": "pot", "placement": "home"}
            events.append(seen | {"event": "impression", "time": now() - timedelta(user % 20)})
            events += [seen | {"event": "click"}] * (user % 4 == 0)
            is_buyer = user % (2 if live.arm(user) == "model" else 10) == 0
            events += [{"user_id": user, "item_id": "mug", "event": "purchase"}] * is_buyer
        live.record_all([*events, {"user_id": 0, "item_id": "pot", "event": "purchase"}])


def look_at_status(page):
    expect(page.get_by_role("heading", level=1)).to_have_text("Last night failed")
    expect(page.locator(".banner")).to_contain_text(f"The export is cut at {MARKUP}.")
    expect(page.locator(".nights .badge")).to_have_text(["Failed", "Published"])
    expect(page.locator(".nights tbody tr").last).to_contain_text("1,234")
    home, other = page.locator(".results tbody tr").all()
    expect(home.locator("b")).to_have_text(["400", "100", "1", "25.0%"])
    expect(home.get_by_role("img", name="Shown in home").locator("[height='40']")).to_have_count(20)
    expect(other.locator("th")).to_have_text(f"{MARKUP} not published")
    expect(page.locator(".verdict")).to_contain_text("higher than with “sale”")
    expect(page.locator(".trial")).to_contain_text(re.compile(r"difference is \+\d+\.\d ± \d"))
    check_access(page)


def test_behind_a_proxy_it_asks_for_the_token_once_and_works_by_keyboard(page):
    publish("shop.sqlite")
    with serving("shop.sqlite") as server, behind_nginx(server) as proxy:
        assert page.goto(f"{proxy.url}#user=bob").status == 401
        check_access(page)
        page.keyboard.type("wröng\n")
        expect(page.get_by_role("alert")).to_contain_text("That token is wrong.")
        page.keyboard.type(f"{TOKEN}\n")
        expect(titles(page).first).to_have_text("Title pot")
        assert all("401" in complaint for complaint in page.complaints)
        [cookie] = page.context.cookies()
        assert (cookie["path"], cookie["httpOnly"], TOKEN in cookie["value"]) == (
            "/cfsql",
            True,
            False,
        )

        page.complaints.clear()
        assert page.reload().status == 200
        expect(titles(page).first).to_have_text("Title pot")
        for _ in ("Lists", "Status", "the search"):
            page.keyboard.press("Tab")
        page.keyboard.type("sencha")
        expect(page.locator("#found .title")).to_have_text("Title sencha")
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_label("Remove Title sencha")).to_be_visible()
        expect(page.locator("#found .add")).to_be_focused()
        assert page.complaints == []

        server.stop()
        page.get_by_label("Remove Title sencha").click()
        expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
        server.start()
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_label("Remove Title sencha")).to_be_hidden()
        expect(page.get_by_role("alert")).to_be_empty()


def test_a_slow_answer_never_overwrites_a_newer_one(page):
    publish("shop.sqlite")
    held, slow = [], re.compile(r"(setting\?user=bob|search\?text=mug)")
    page.route(slow, lambda route: held.append(route))
    with serving("shop.sqlite", token=None) as server:
        page.goto(server.url)
        page.get_by_role("link", name="bob").click()
        page.get_by_role("link", name=ANN).click()
        with page.expect_request(re.compile("text=mug")):
            page.get_by_label("Find a product").fill("mug")
        page.get_by_label("Find a product").fill("pot")
        expect(page.locator("#found .title")).to_have_text("Title pot")
        expect(titles(page).first).to_have_text("Title mug")
        assert len(held) == 2
        with page.expect_response(re.compile("user=bob&placement=sale")):
            for route in held:
                route.continue_()
        page.wait_for_timeout(1_500)
        assert page.locator("#found .title").inner_text() == "Title pot"
        assert titles(page).first.inner_text() == "Title mug"
