"""A learned ranker is a model like any other, and `tune` chooses one only where it helps."""

import json
import math
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import reference_ranker as reference
from support import Recorder, cli

import cfsql
from cfsql import DataError, UsageError
from cfsql.ranking import ranker

DAY, START, ITEMS = 86_400, 1_700_000_000, 30
PARTS = [
    {"part": "item", "share": 1.0, "k": 8, "recency": 1.0},
    {"part": "item", "share": 0.5, "k": 20, "power": 2.0},
    {"part": "user", "share": 0.7, "k": 10},
]
FEATURES = [
    {"feature": "popularity"},
    {"feature": "history_length"},
    {"feature": "price_gap", "price": "price"},
    {"feature": "due"},
    {"feature": "latest"},
    {"feature": "loyalty"},
    {"feature": "rise", "half_life": 3.0},
    {"feature": "echo"},
]


def small_log():
    chance = random.Random(0)
    return [
        (user, int(ITEMS * chance.random() ** 1.5), START + (user % 5 + 2 * step) * DAY)
        for user in range(40)
        for step in range(4 + user % 6)
    ]


def saved_model():
    chance, terms = random.Random(1), 2 * len(PARTS) + 1 + len(FEATURES)
    trees = [
        {
            "inputs": inputs,
            "thresholds": thresholds,
            "leaves": [round(chance.gauss(0, 0.5), 3) for _ in range(16)],
        }
        for inputs, thresholds in (
            ([4, 8, 9, 16], [-3, 2.1, 1.9, -2]),
            ([6, 10, 15, 5], [-3, 0.5, 0.6, -3]),
        )
    ]
    weights = [round(chance.gauss(0.1, 0.3), 3) for _ in range(terms)]
    return {
        "model": "ranker",
        "parts": PARTS,
        "features": FEATURES,
        "weights": weights,
        "trees": trees,
    }


@pytest.fixture
def stocked(db, monkeypatch):
    """A small shop, and model.json: a ranker that sees less than the whole of each part."""
    monkeypatch.setattr(ranker, "SHORTLIST", 14)
    monkeypatch.setattr(ranker, "CANDIDATES", 10)
    catalogue = pd.DataFrame({"item": range(ITEMS), "price": [1.5 + n for n in range(ITEMS)]})
    db.load(pd.DataFrame(small_log(), columns=["user", "item", "time"]), catalogue=catalogue)
    Path("model.json").write_text(json.dumps(saved_model()))
    return db


def scores_of(lists):
    return dict(zip(map(int, lists.item_id), lists.score, strict=True))


def plain_features(user, blend, similarity):
    """For each candidate in `blend`, in the order of FEATURES."""
    log = small_log()
    mine, fans = (
        [(i, t) for u, i, t in log if u == user],
        Counter(i for _, i in {e[:2] for e in log}),
    )
    events, own = Counter(i for _, i, _ in log), {i for i, _ in mine}
    latest, present = Counter({u: i for u, i, _ in log}.values()), max(t for *_, t in log)
    heat = {j: 0.1 + sum(2 ** ((t - present) / DAY / 3) for _, i, t in log if i == j) for j in fans}
    rate = sum(heat.values()) / sum(1 + n for n in fans.values())
    repeats = 1 - fans.total() / len(log)
    echoes = {j: sum(s * similarity.get((i, j), 0) ** 2 for i, s in blend.items()) for j in blend}
    for j, score in blend.items():
        times = [t for i, t in mine if i == j]
        gap = times[1:] and (mine[-1][1] - times[-1]) / ((times[-1] - times[0]) / len(times[1:]))
        yield [
            math.log(1 + fans[j]),
            math.log(1 + len(own)),
            abs(math.log(1.5 + j) - sum(math.log(1.5 + i) for i in own) / len(own)),
            math.log(2 + gap) if times[1:] else 0,
            math.log((latest[j] * len(log) / latest.total() + 5) / (events[j] + 5)),
            math.log((events[j] - fans[j] + 5 * repeats) / (events[j] + 5)),
            math.log(heat[j] / (1 + fans[j]) / rate),
            math.log(1 + echoes[j] / sum(echoes.values()) / (score / sum(blend.values()))),
        ]


def test_scores_equal_plain_python_on_the_parts_own_scores(stocked):
    user, shares, blend, model = 11, [], Counter(), saved_model()
    for part in PARTS:
        options = {name: one for name, one in part.items() if name not in ("part", "share")}
        own = scores_of(
            stocked.recommend(f"{part['part']}cf", user, n=99, include_seen=True, **options)
        )
        shares.append({item: own[item] / sum(own.values()) for item in list(own)[:14]})
        blend.update({item: part["share"] * share for item, share in shares[-1].items()})
    blend = dict(blend.most_common(10))
    near = stocked.similar("itemcf", all=True, k=20, n=20)
    similarity = {(int(r.item_id), int(r.neighbour_id)): r.similarity for r in near.itertuples()}
    terms = [
        [math.log(floor + one.get(item, 0)) for floor in (0.02, 0.001) for one in shares]
        + [math.log(blend[item]), *features]
        for item, features in zip(blend, plain_features(user, blend, similarity), strict=True)
    ]
    assert all(any(column) for column in zip(*terms, strict=True))
    expected = reference.scores(terms, model["weights"], [one.values() for one in model["trees"]])
    found = stocked.recommend("model.json", user, include_seen=True)
    assert scores_of(found) == pytest.approx(dict(zip(blend, expected, strict=True)))


@pytest.mark.slow
def test_rules_change_no_score_and_reach_past_the_candidates(stocked):
    whole = scores_of(stocked.recommend("model.json", 11, n=99))
    assert len(whole) > 14
    assert min(whole.values()) > 0
    assert scores_of(stocked.recommend("model.json", 11, n=4)) == dict(list(whole.items())[:4])
    assert list(scores_of(stocked.recommend("model.json", 11))) == list(whole)[:10]
    dear = scores_of(stocked.recommend("model.json", 11, n=5, where="price > 22"))
    assert list(dear.items()) == [pair for pair in whole.items() if pair[0] > 20][:5]


def test_reasons_add_up_and_each_is_given_once(stocked):
    reasons = stocked.explain("model.json", 11, n=16)
    sums = reasons.groupby("item_id").contribution.sum()
    expected = scores_of(stocked.recommend("model.json", 11, n=16))
    assert {int(item): total for item, total in sums.items()} == pytest.approx(expected)
    assert not reasons.duplicated(["item_id", "because", "because_id"]).any()


@pytest.mark.slow
def test_batches_histories_fits_and_snapshots_agree(stocked):
    everyone = stocked.recommend("model.json", all=True, n=5)
    expected = scores_of(everyone[everyone.user_id == "11"])
    assert scores_of(stocked.recommend("model.json", 11, n=5)) == expected
    assert scores_of(stocked.snapshot("model.json").recommend(11, n=5)) == expected
    stocked.fit("model.json", as_="mine")
    Path("model.json").unlink()
    assert scores_of(stocked.recommend("mine", 11, n=5)) == expected
    visit = pd.DataFrame(
        [("new", 3, START), ("new", 7, START + 1)], columns=["user", "item", "time"]
    )
    visitor = scores_of(stocked.recommend("mine", histories=visit, n=5))
    assert len(visitor) == 5
    assert scores_of(stocked.snapshot("mine").recommend(items=[3, 7], n=5)) == visitor


def test_batches_cut_a_shortlist_among_ties_by_id(db, monkeypatch):
    """All 29 candidates of user 0 tie, and so the smallest ids must stay."""
    monkeypatch.setattr(ranker, "SHORTLIST", 4)
    pairs = [(0, 0), *((1, item) for item in range(ITEMS))]
    db.load(pd.DataFrame(pairs, columns=["user", "item"]))
    model = {"parts": [{"part": "item", "share": 1}], "features": FEATURES[:1], "trees": []}
    Path("model.json").write_text(json.dumps(saved_model() | model | {"weights": [1] * 4}))
    assert list(db.recommend("model.json", all=True).item_id) == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"weights": [1, 2]}, "weights must be 15 numbers"),
        ({"features": [{"feature": "luck"}]}, "'luck' is missing or unknown"),
        ({"parts": [{"part": "item", "share": 1, "kay": 3}]}, "kay"),
        ({"parts": []}, "needs a part"),
        ({"parts": PARTS[2:] * 3}, "echo needs"),
        ({"trees": [{"inputs": [99] * 4, "thresholds": [0] * 4, "leaves": [0] * 16}]}, "1 to 16"),
        ({"trand": 1}, "trand"),
    ],
)
def test_a_broken_model_file_names_its_fault(example, change, cause):
    Path("model.json").write_text(json.dumps(saved_model() | change))
    with pytest.raises(DataError, match=f"model.json is not a model: .*{cause}"):
        example.recommend("model.json", 1)


def test_export_is_checked_before_the_search(example):
    with pytest.raises(UsageError, match=r"ends in \.json"):
        example.tune(export="model.txt")
    with pytest.raises(DataError, match="folder is missing"):
        example.tune(export="nowhere/model.json")


def shoppers(is_thrifty, users=800, seed=0):
    """Users stay in one aisle. If they are thrifty, also at one level of price."""
    chance, rows = random.Random(seed), []
    for user in range(users):
        aisle, level = chance.randrange(40), chance.randrange(5)
        for _ in range(4):
            band = level if is_thrifty else chance.randrange(5)
            rows.append((user, 200 * aisle + 5 * chance.randrange(12) + band))
    items = [200 * aisle + at for aisle in range(40) for at in range(60)]
    shelves = {"aisle": [f"a{n // 200}" for n in items], "price": [2.0 ** (n % 5) for n in items]}
    return pd.DataFrame(rows, columns=["user", "item"]), pd.DataFrame({"item": items, **shelves})


def tuned(is_thrifty, threads=None, **options):
    events, catalogue = shoppers(is_thrifty)
    with cfsql.connect("cfsql.duckdb", threads=threads, verbose=(recorder := Recorder())) as db:
        db.load(events, catalogue=catalogue)
        return db.tune(test=events[:0], budget=4, **options), recorder.notes


@pytest.mark.slow
def test_tune_learns_a_planted_taste_for_prices():
    board, notes = tuned(is_thrifty=True, export="model.json")
    assert list(board.model) == ["ranker", "blend"]
    assert board.ndcg[0] > 1.5 * board.ndcg[1]
    assert "price_gap: how far the item's price is" in notes[-1].splitlines()[2]
    assert any(note.startswith("Judged the ranker") for note in notes)
    assert (
        cli("recommend", "tuned", "--user", 5).stdout
        == cli("recommend", "model.json", "--user", 5).stdout
    )


@pytest.mark.slow
def test_the_model_is_the_same_on_any_number_of_threads():
    for threads in (1, 3):
        tuned(is_thrifty=True, threads=threads, export=f"{threads}.json")
    assert json.loads(Path("1.json").read_text())["trees"]
    assert Path("1.json").read_text() == Path("3.json").read_text()


@pytest.mark.slow
def test_a_ranker_with_nothing_to_learn_loses():
    board, _ = tuned(is_thrifty=False)
    assert "ranker" in list(board.model[1:])


@pytest.mark.slow
def test_a_publication_gives_the_rankers_lists(stocked):
    stocked.publish("model.json", to="shop.sqlite")
    served = cfsql.live("shop.sqlite").recommend(user="11", n=5)
    assert [one["item_id"] for one in served] == list(
        stocked.recommend("model.json", 11, n=5).item_id
    )


@pytest.mark.slow
def test_where_next_leads_a_ranker_it_alone_gives_the_live_votes(db):
    """Item 99 is the last of its only user, so nothing follows it and the ranker votes for it."""
    log = [*small_log(), (0, 99, START + 400 * DAY)]
    db.load(pd.DataFrame(log, columns=["user", "item", "time"]))
    parts = [{"part": "item", "share": 1.0}, {"part": "next", "share": 1.1}]
    model = {"model": "ranker", "parts": parts, "features": FEATURES[:1], "trees": []}
    Path("model.json").write_text(json.dumps(model | {"weights": [0.5] * 6}))
    db.publish("model.json", to="shop.sqlite")

    plain = scores_of(db.recommend("next", items=[3], n=80, novelty=0))
    steep = {j: x**1.5 for j, x in plain.items()}
    votes = {j: x / sum(steep.values()) for j, x in steep.items()}
    stored = scores_of(db.recommend("model.json", 0, n=100))
    with cfsql.live("shop.sqlite") as shop:

        def live(**call):
            return {int(one["item_id"]): one["score"] for one in shop.recommend(**call)}

        assert live(items=["3"], n=len(votes)) == pytest.approx(votes)
        whole = scores_of(db.recommend("model.json", items=[99], n=3))
        assert live(items=["99"], n=3) == pytest.approx(whole)
        for j, score in live(user="0", items=["3"], n=5).items():
            a, b = stored.get(j, 0) / 2, votes.get(j, 0) / 2
            assert score == pytest.approx(a + b + 8 * math.sqrt(a * b))
