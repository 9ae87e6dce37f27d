"""What the engine chooses for itself never shows in a result."""

import math
import os
import random
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Recorder, clustered, frame

import cfsql
from cfsql.engine import counting
from cfsql.engine.plan import given as table
from cfsql.engine.plan import step

BITS, ROWS = "engine/bits/bit_meetings", "engine/bits/row_meetings"


def skewed(seed, users, items):
    """Low numbers are busy on both sides."""
    chance = random.Random(seed)
    return [
        (user, item)
        for user in range(users)
        for item in range(items)
        if chance.random() < 0.9 * (1 - user / users) * (1 - item / items)
    ]


def written(pairs, model, options, batch_size=None, **costs):
    """The bytes of all neighbours, and the files of SQL that made them."""
    recorder = Recorder()
    with (
        pytest.MonkeyPatch.context() as patch,
        cfsql.connect(verbose=recorder, batch_size=batch_size) as db,
    ):
        for name, cost in costs.items():
            patch.setattr(counting, name, cost)
        db.load(frame(pairs))
        db.fit(model, **options)
        side = model.removesuffix("cf")
        db.into("neighbours.csv").sql(f"from {side}_neighbours order by all")
    return Path("neighbours.csv").read_bytes(), recorder.files


@pytest.mark.slow
@settings(max_examples=5)
@given(
    pairs=st.builds(skewed, st.integers(0, 99), st.integers(70, 140), st.integers(70, 140)),
    model=st.sampled_from(["itemcf", "usercf"]),
    options=st.fixed_dictionaries(
        {"k": st.sampled_from([3, 300])},
        optional={
            "similarity": st.just("jaccard"),
            "min_support": st.integers(2, 9),
            "max_degree": st.integers(40, 70),
        },
    ),
    batch_size=st.sampled_from([None, 20_000]),
    word_cost=st.sampled_from([0, 1 / 8]),
)
def test_bit_counts_forced_on_and_off_give_the_same_bytes(
    pairs, model, options, batch_size, word_cost
):
    free = {"PAIR_COST": 0, "WORD_COST": word_cost, "LINK_COST": -math.inf}
    on, files_on = written(pairs, model, options, batch_size, **free)
    off, files_off = written(pairs, model, options, PAIR_COST=math.inf)
    assert BITS in files_on
    assert not {BITS, ROWS} & set(files_off)
    assert on == off


def test_sorted_meetings_without_bits_give_the_same_bytes():
    pairs = skewed(0, 90, 90)
    rows, files = written(pairs, "itemcf", {}, LINK_COST=math.inf)
    assert {BITS, ROWS} & set(files) == {ROWS}
    assert rows == written(pairs, "itemcf", {}, PAIR_COST=math.inf)[0]


def test_visitors_bring_bits_of_their_own(db, recorder, monkeypatch):
    db.load(frame(skewed(0, 90, 90)))
    visitors = frame([(f"v{user}", item) for user, item in skewed(1, 300, 100)])
    on = db.recommend("usercf", histories=visitors)
    assert BITS in recorder.files
    monkeypatch.setattr(counting, "PAIR_COST", math.inf)
    pd.testing.assert_frame_equal(on, db.recommend("usercf", histories=visitors), check_exact=True)


@pytest.mark.parametrize(
    ("pairs", "options", "uses_bits"),
    [
        (skewed(0, 200, 200), {}, True),
        (skewed(0, 200, 200), {"similarity": "iuf"}, False),
        (clustered(users=60, items=400), {}, False),
    ],
    ids=["dense", "weighted", "sparse"],
)
def test_bits_are_chosen_from_the_degrees(db, recorder, pairs, options, uses_bits):
    db.load(frame(pairs))
    db.fit("itemcf", **options)
    assert (BITS in recorder.files) == uses_bits


@given(
    costs=st.lists(st.tuples(st.integers(1, 60), st.floats(0, 150)), min_size=1, max_size=80),
    span=st.integers(1, 7),
)
def test_every_owner_is_in_exactly_one_batch(sample, costs, span):
    values = ", ".join(f"({number}, {cost:.2f})" for number, cost in costs)
    owners = table(f"(from (values {values}) as costs (number, cost))")
    with sample._workspace.command():
        cuts = step("engine/batches", costs=owners, size=100, span=span, candidates=20)
        batches = sample._workspace.backend.rows(cuts)
    for number, _ in costs:
        assert sum(batch["first"] <= number <= batch["last"] for batch in batches) == 1


_IN_ANOTHER_ZONE = """
import cfsql, pandas as pd
where = "since >= '2024-07-01'"
with cfsql.connect("shop.duckdb") as db:
    db.load("ratings.csv", catalogue="catalogue.parquet")
    print(*db.recommend("itemcf", user="a", where=where).item_id)
with cfsql.connect("shop.duckdb") as db:
    print(*db.recommend("itemcf", user="a", where=where).item_id)
    print(*db.snapshot("itemcf").recommend(user="a", where=where).item_id)
"""


@pytest.mark.slow
def test_a_date_in_a_condition_is_in_utc_whatever_the_machines_zone():
    pairs = [("a", "seen"), ("b", "seen"), ("b", "june"), ("b", "july")]
    frame(pairs).to_csv("ratings.csv", index=False)
    # In New York, both are on 30 June.
    since = pd.to_datetime(["2024-06-30 23:00", "2024-07-01 01:00"], utc=True)
    catalogue = pd.DataFrame({"item_id": ["june", "july"], "since": since})
    duckdb.connect().from_df(catalogue).to_parquet("catalogue.parquet")
    environment = os.environ | {"TZ": "America/New_York"}
    printed = subprocess.check_output([sys.executable, "-c", _IN_ANOTHER_ZONE], env=environment)
    assert printed.split() == [b"july"] * 3


@pytest.mark.sweep
@pytest.mark.parametrize(
    "setting",
    [
        "set default_order = 'desc'",
        "set session default_order = 'desc'",
        "set integer_division = true",
        "set memory_limit = '3MiB'",
    ],
)
def test_a_users_setting_holds_for_their_own_queries_alone(shop, setting):
    def answers():
        return shop.recommend("itemcf", user=1), shop.similar(item=1)

    name = setting.split()[-3]
    before, default = answers(), shop.sql("select current_setting(?)", [name]).iat[0, 0]
    theirs = shop.sql(f"{setting}; select current_setting(?)", [name]).iat[0, 0]
    for expected, found in zip(before, answers(), strict=True):
        pd.testing.assert_frame_equal(found, expected)
    assert shop.sql("select current_setting(?)", [name]).iat[0, 0] == theirs != default
