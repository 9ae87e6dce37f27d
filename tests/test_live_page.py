"""The preview page, in a real browser."""

import shutil
from dataclasses import replace

import pytest
from reference_live import ANN, TEA
from server_support import serving

import cfsql

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
DOT = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'/>"
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_page(viewport={"width": 360, "height": 800})


def test_a_visit_moves_the_list_and_records_nothing(page):
    from playwright.sync_api import expect

    replace(TEA, items=[*TEA.items, MARKUP]).publish("shop.sqlite")
    live = cfsql.live("shop.sqlite")
    live.target.rows("update items set picture = $dot where item_id = 'mug'", dot=DOT)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    titles = page.locator("#recommended strong")

    with serving("shop.sqlite", "--control", 0.999) as server:
        page.goto(server.url)
        expect(titles).to_have_text([f"Title {item}" for item in TEA.best_sellers])
        page.get_by_role("button", name=ANN).click()
        expect(titles).to_have_text(["Title mug", "Title spoon", "Title sencha", "Title pot"])
        expect(page.locator("#history")).to_have_text("Title assam")
        expect(page.locator("#recommended img")).to_have_js_property("naturalWidth", 4)

        titles.nth(2).click()
        expect(titles).to_have_text(["Title pot", "Title mug", "Title spoon"])
        expect(page.locator("#recommended .reason").first).to_have_text("goes with Title sencha")
        expect(page.locator("#similar strong")).to_have_text(["Title pot", "Title spoon"])
        page.locator("#visit button").click()
        expect(titles.first).to_have_text("Title mug")

        page.get_by_label("Find a product").fill("%")
        expect(page.locator("#products")).to_have_text("No product matches.")
        page.get_by_label("Find a product").fill("ONERROR")
        page.locator("#products button").click()
        expect(page.locator("#visit")).to_have_text(f"Title {MARKUP}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    assert complaints == []
    assert all(url.startswith((server.url, "data:")) for url in requests)
    for table in ("events", "shown", "assignments"):
        assert not live.target.rows(f"select * from {table}")
