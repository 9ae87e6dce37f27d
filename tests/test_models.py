"""Neighbours and lists, against the worked example, a plain-Python reference and implicit."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Graph, best
from support import assert_lists, clustered, frame, pair_sets

import cfsql

WEIGHTINGS = [
    {},
    {"similarity": "iuf"},
    {"similarity": "jaccard"},
    {"similarity": "bm25"},
    {"similarity": "rp3", "beta": 0.3},
    {"alpha": 0.8, "beta": 0.1, "gamma": 0.4, "shrink": 2.0},
    {"alpha": 0.0, "beta": 0.0},
    {"min_support": 2, "normalize": True},
    {"max_degree": 3},
    {"novelty": 0.5, "power": 2.0},
    {"novelty": -1.0, "mix": 0.2},
]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            "itemcf",
            "1:60:0.5774 1:40:0.4082 2:30:0.6667 2:40:0.4082 3:10:1.0749 3:60:0.5774 "
            "4:60:0.7071 4:20:0.6667 5:20:0.6667 5:40:0.5000",
        ),
        (
            "usercf",
            "1:40:0.6667 2:30:1.2247 2:40:0.4082 3:10:1.0749 4:20:0.7416 4:30:0.3333 "
            "5:20:0.6667 5:10:0.3333",
        ),
    ],
)
def test_worked_example(example, model, expected):
    table = example.recommend(model, all=True, k=2, n=2)
    assert list(table.columns) == ["user_id", "rank", "item_id", "score", "title"]
    assert (
        " ".join(f"{r.user_id}:{r.item_id}:{r.score:.4f}" for r in table.itertuples()) == expected
    )


@pytest.mark.parametrize(
    ("model", "score", "items"),
    [
        ("itemcf", 21.5062, "1270 1580 1240 1265 4963 2762 593 1 4306 6539"),
        ("usercf", 15.3235, "593 1 6539 4306 1270 3578 2959 1240 2762 5418"),
    ],
)
def test_user_42_matches_a_sparse_matrix_computation(sample, model, score, items):
    table = sample.recommend(model, user=42)
    assert (round(table.score[0], 4), list(table.item_id)) == (score, items.split())


@pytest.mark.sweep
@pytest.mark.parametrize("weighting", WEIGHTINGS, ids=str)
@settings(max_examples=8)
@given(
    pair_sets(),
    st.sampled_from(["itemcf", "usercf", "blend"]),
    st.integers(1, 6),
    st.integers(1, 6),
)
def test_lists_equal_the_reference(db, weighting, pairs, model, k, n):
    db.load(frame(pairs))
    expected = Graph(pairs).lists(model, n, k=k, **weighting)
    assert_lists(db.recommend(model, all=True, k=k, n=n, **weighting), expected)


@pytest.mark.parametrize("model", ["itemcf", "blend"])
def test_damping_equals_the_reference(shop, model):
    options = {"k": 8, "power": 1.5, "novelty": -0.3, "damping": 0.8}
    expected = Graph(clustered()).lists(model, **options)
    assert expected != Graph(clustered()).lists(model, k=8, power=1.5, novelty=-0.3)
    assert_lists(shop.recommend(model, all=True, **options), expected)


def test_damping_beyond_200_candidates_and_neighbours(db):
    chance = random.Random(0)
    pairs = [(str(u), str(i)) for u in range(30) for i in chance.sample(range(260), 70 if u else 4)]
    db.load(frame(pairs))
    graph = Graph(pairs)
    expected = best(graph.scores("itemcf", "0", k=230, damping=1), 300, graph.order["item"])
    assert len(expected) > 240
    for whom in ({"user": "0"}, {"users": frame([("0", "1")])}):
        assert_lists(db.recommend("itemcf", k=230, n=300, damping=1, **whom), {"0": expected})


def test_tiny_scores_are_ranked_by_their_size(sample):
    table = sample.recommend("itemcf", user=42, n=50, similarity="rp3", beta=1, power=4)
    assert table.score[0] < 1e-9
    assert table.score.is_monotonic_decreasing
    assert table.score.nunique() > 5


@pytest.mark.slow
@given(pair_sets())
def test_popular_equals_the_reference(db, pairs):
    db.load(frame(pairs))
    assert_lists(db.recommend("popular", all=True, n=3), Graph(pairs).lists("popular", 3))


def test_random_lists_are_full_unseen_and_seeded(shop):
    table = shop.recommend("random", all=True)
    listed = set(zip(table.user_id, table.item_id, strict=True))
    assert len(listed) == 600
    assert not listed & set(clustered())
    assert table.item_id.nunique() == 40
    assert table.equals(shop.recommend("random", all=True))
    assert not table.equals(shop.recommend("random", all=True, seed=1))


def test_user_side_sets_the_user_half_of_a_blend(shop):
    blend = shop.recommend("blend", user=1, n=5, mix=0, k=2, user_side="k=9,gamma=0.5")
    assert list(blend.item_id) == list(
        shop.recommend("usercf", user=1, n=5, k=9, gamma=0.5).item_id
    )


@pytest.mark.filterwarnings("ignore")
def test_bm25_agrees_with_implicit(shop):
    from implicit.nearest_neighbours import BM25Recommender
    from scipy.sparse import csr_matrix

    users, items = np.array(clustered(), dtype=int).T
    peer = BM25Recommender(K=40)
    peer.fit(csr_matrix((np.ones(len(users)), (users, items))), show_progress=False)
    shop.fit("itemcf", similarity="bm25")
    ours = shop.sql(
        "select item_id::int as x, neighbour_id::int as y, similarity from item_neighbours"
    )
    theirs = peer.similarity.toarray()
    assert len(ours) == np.count_nonzero(theirs) - 40
    assert list(ours.similarity) == pytest.approx(list(theirs[ours.x, ours.y]), rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"gamma": 0.7, "novelty": 0.3, "damping": 0.5}], ids=str)
def test_same_bytes_for_any_threads_batches_and_row_order(tmp_path, options):
    pairs, outputs = clustered(users=150), set()
    for threads, batch_size in ((1, None), (2, 3_000), (5, 700)):
        random.Random(threads).shuffle(pairs)
        with cfsql.connect(threads=threads, batch_size=batch_size) as db:
            db.load(frame(pairs))
            db.into("lists.csv").recommend("blend", all=True, **options)
            db.into("metrics.csv").evaluate(["itemcf", "blend", "random"], **options)
        outputs.add((tmp_path / "lists.csv").read_bytes() + (tmp_path / "metrics.csv").read_bytes())
    assert len(outputs) == 1


def test_max_degree_says_how_many_it_left_out(example, recorder):
    example.recommend("itemcf", user=1, max_degree=2)
    assert any("4 users with more than 2 items" in note for note in recorder.notes)


def test_a_costly_run_warns_before_it_counts(db, recorder):
    class Stop(Exception):
        pass

    def stop(text):
        raise Stop(text)

    db.load(frame([("bot", item) for item in range(50_000)] + [("a", 1), ("a", 2)]))
    assert dict(db.info().values)["itemcf pairs to count"] == str(50_000**2 + 4)
    assert list(db.similar(item=1, max_degree=1_000).neighbour_id) == ["2"]
    recorder.note, recorder.files = stop, []
    with pytest.raises(Stop, match=r"2,500,000,004 pairs.*--max-degree"):
        db.fit("itemcf")
    assert "parts/kernel/neighbours" not in recorder.files
