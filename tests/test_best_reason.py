"""`--reasons` picks, from all that `explain` shows, the reason that docs/models.md describes."""

import math
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support import clustered, frame

import cfsql

PAIRS = [(f"user-{user}", item) for user, item in clustered()]
USERS = [f"user-{number}" for number in range(12)]
FANS = Counter(item for _, item in PAIRS)
WORDS = {
    "item": "because you chose {}",
    "hop": "goes with {}, which suits you",
    "user": "people like you chose this",
    "popular": "popular with everyone",
    "trending": "rising this week",
    "boost": "boosted by a factor of 1.6",
}


@pytest.fixture(scope="module")
def shop():
    times = [10**9 + 86_400 * (int(item) % 5 * at % 30) for at, (_, item) in enumerate(PAIRS)]
    catalogue = pd.DataFrame({"item": range(40), "price": range(40)})
    with cfsql.connect(threads=1) as db:
        db.load(frame(PAIRS).assign(time=times), catalogue=catalogue)
        yield db


def best_reason(terms):
    """(kind, the item behind it), from one listed item's rows of `explain`."""
    own = terms[terms.because == "item"]
    weights = Counter()
    for term in (own if len(own) else terms).itertuples():
        behind = term.because_id if term.because in ("item", "hop") else ""
        rarity = math.log((60 + 1) / FANS[behind]) if len(own) else 1
        weights[term.because, behind] += term.contribution * rarity
    strongest = [key for key, one in weights.items() if math.isclose(one, max(weights.values()))]
    return min(strongest, key=lambda key: (key[0], int(key[1] or 0)))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("model", "options", "kinds"),
    [
        ("itemcf", {}, {"item"}),
        ("itemcf", {"alpha": 0, "beta": 0}, {"item"}),  # whole counts, so many voters tie
        ("itemcf", {"k": 3, "hop": 2}, {"item", "hop"}),
        ("blend", {"k": 3, "mix": "item=1,popular=20"}, {"item", "popular"}),
        (
            "blend",
            {"k": 3, "mix": "user=1,popular=8", "trend": 2, "boost": "if(price % 3 = 0, 1.6, 1)"},
            {"user", "popular", "trending", "boost"},
        ),
    ],
)
def test_the_reason_that_tells_most_is_named(shop, model, options, kinds):
    terms = shop.explain(model, USERS, n=8, **options).groupby(["user_id", "item_id"])
    lists = shop.recommend(model, USERS, n=8, reasons=True, **options)
    plain = shop.recommend(model, USERS, n=8, **options)
    assert lists[plain.columns].equals(plain)
    expected = [
        best_reason(terms.get_group(pair))
        for pair in zip(lists.user_id, lists.item_id, strict=True)
    ]
    assert list(lists.because_id.fillna("")) == [behind for _, behind in expected]
    assert {kind for kind, _ in expected} == kinds
    if kinds != {"item"}:
        assert list(lists.reason) == [WORDS[kind].format(behind) for kind, behind in expected]


def test_reasons_are_the_same_in_any_batches(shop):
    with cfsql.connect(batch_size=200) as small:
        small.load(frame(PAIRS))
        found = small.recommend("itemcf", USERS, n=30, reasons=True)
    assert found.equals(shop.recommend("itemcf", USERS, n=30, reasons=True))


def test_only_explain_names_another_user(shop):
    lists = shop.recommend("usercf", "user-1", reasons=True)
    assert set(lists.reason) == {WORDS["user"]}
    assert lists.because_id.isna().all() and lists.because_title.isna().all()
    assert shop.explain("usercf", "user-1").because_id.str.startswith("user-").all()


@pytest.mark.slow
def test_a_report_names_no_user_in_its_reasons(shop):
    shop.evaluate("usercf", periods=1, days=3, report="page.html")
    reasons = re.findall("<small>(.*?)</small>", Path("page.html").read_text())
    assert WORDS["user"] in reasons
    assert not any("user-" in reason for reason in reasons)


def test_a_reason_by_words_names_only_those_that_tell(db):
    titles = ["Pack of 72 skull cake cases", "Pack of 72 pink cake cases", "Pack of pens", "Mug"]
    db.load(frame([("ann", "0")]), titles=pd.DataFrame({"item": range(4), "title": titles}))
    lists = db.recommend("content", user="ann", words="title", reasons=True)
    assert [reason.partition("(")[2] for reason in lists.reason] == ["cake, cases, pack)", "pack)"]
