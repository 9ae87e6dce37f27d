"""A live trial: its arms, its records, its outcome, and resting what users ignore."""

import random
import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest
from reference_live import ANN, REVERSED, TEA, day
from scipy import stats
from server_support import serving
from support import cli

import cfsql
from cfsql.serving.target import now

PRICES = {"mug": 4.5, "pot": 30.0, "spoon": 1.0}
PRICED = replace(TEA, attributes={(item, "price"): [str(price)] for item, price in PRICES.items()})
USERS = [f"user {number} é" for number in range(400)]


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    address = "shop.sqlite" if request.param == "sqlite" else request.getfixturevalue("postgres")
    PRICED.publish(address)
    return address


def ids(listed):
    return [one["item_id"] for one in listed]


def rows(address, query):
    with cfsql.live(address) as live:
        return live.target.rows(query)


def arms(address, **options):
    with cfsql.live(address, **options) as live:
        return [live.arm(user) for user in USERS]


def test_arms_are_stable_until_a_new_trial_starts(address):
    first = arms(address, control=0.25)
    assert first.count("control") == pytest.approx(100, abs=26)
    assert arms(address, control=0.25) == first
    second = arms(address, control=0.25, new_trial=True)
    # Independent lots put a sixteenth of the users into both control arms.
    assert Counter(zip(first, second, strict=True))["control", "control"] == pytest.approx(
        25, abs=15
    )
    assert arms(address, control=0.75).count("control") == pytest.approx(300, abs=26)
    assert rows(address, "select count(*) from trials") == [(3,)]


def test_the_control_gets_best_sellers_under_the_same_rules(address):
    with cfsql.live(address, control=0.999) as live:
        live.record(ANN, "sencha")
        live.set_available("pot", False)
        assert (live.arm(ANN), live.arm(None)) == ("control", "model")
        assert [(one["item_id"], one["reason"]) for one in live.recommend(ANN)] == [
            ("mug", "selling"),
            ("spoon", "selling"),
        ]
        assert ids(live.recommend(items=["assam"], n=1)) == ["sencha"]
    assert rows(address, "select user_id, arm from assignments") == [(ANN, "control")]
    assert rows(address, "select items from shown")[0][0] in ('["mug", "spoon"]', ["mug", "spoon"])


def test_a_control_model_follows_events_and_erasures():
    TEA.publish("shop.sqlite")
    REVERSED.publish("old.sqlite")
    with cfsql.live("shop.sqlite", control=0.999, control_model="old.sqlite") as live:
        assert ids(live.recommend(ANN, n=2)) == ["spoon", "mug"]
        live.record(ANN, "sencha")
        assert ids(live.recommend(ANN)) == ["pot", "spoon", "mug"]
        live.erase(ANN)  # while the records of those lists are still waiting to be written
    for target in ("shop.sqlite", "old.sqlite"):
        for table in ("users", "events", "shown", "assignments"):
            assert (ANN,) not in rows(target, f"select user_id from {table}")


def test_postgresql_tells_and_records_the_arm_by_itself(postgres):
    TEA.publish(postgres)
    with psycopg.connect(postgres, autocommit=True) as site:
        assert site.execute("select cfsql.arm('bob')").fetchone() == (None,)
        site.execute("insert into cfsql.trials (trial_no, control_share) values (1, 0.5)")
        drawn = site.execute("select cfsql.arm(one) from unnest(%s::text[]) as one", [USERS])
        expected = arms(postgres, control=0.5)
        assert [arm for (arm,) in drawn] == expected
        first = "select item_id, arm from cfsql.recommend_in_trial(%s, '{sencha}', 1)"
        for user, arm in zip(USERS[:10] * 2, expected[:10] * 2, strict=True):
            item = "pot" if arm == "model" else "assam"
            assert site.execute(first, [user]).fetchall() == [(item, arm)]
    assigned = rows(postgres, "select arm from assignments order by user_id")
    assert [arm for (arm,) in assigned] == expected[:10]
    assert rows(postgres, "select count(*) from shown") == [(20,)]


def test_ignored_items_rest_for_a_while(address):
    replace(TEA, include_seen=True).publish(address)

    def first(user, **options):
        with cfsql.live(address, **options) as live:
            return ids(live.recommend(user, n=1))

    assert [first(ANN, rest_after=2) for _ in range(3)] == [["mug"], ["mug"], ["spoon"]]
    assert first(ANN) == first(ANN, rest_after=2, rest_days=1e-8) == ["mug"]
    with cfsql.live(address) as live:
        live.record(ANN, "mug")
    assert first(ANN, rest_after=2) == ["mug"]


def test_records_of_what_was_shown_last_30_days(address):
    with cfsql.live(address, rest_after=9) as live:
        for age in (29, 31):
            then = now() - timedelta(age)
            live.target.rows("insert into shown values ($id, $t, $l)", id=f"{age}", t=then, l=["a"])
        live.recommend("bob")
    assert sorted(rows(address, "select user_id from shown")) == [("29",), ("bob",)]


def simulate(address, seed, users, rates):
    """Everyone asks for a list, and some then buy. Returns each arm's users' spending."""
    chance, spent, events = random.Random(seed), {"control": [], "model": []}, []
    with cfsql.live(address, control=0.4, new_trial=True) as live:
        for user in (f"{seed}-{number}" for number in range(users)):
            live.recommend(user, n=1)
            bought = chance.sample(list(PRICES), chance.randint(1, 2))
            bought = bought if chance.random() < rates[live.arm(user)] else []
            spent[live.arm(user)].append(sum(2 * PRICES[item] for item in bought))
            buying = {"user_id": user, "event": "buy", "quantity": 2}
            events += [buying | {"item_id": item} for item in bought]
            if chance.random() < 0.1:  # neither of these converts
                events.append(buying | {"item_id": "pot", "time": day(0)})
                events.append(buying | {"item_id": "pot", "event": "view"})
        live.record_all([*events, {"user_id": "never asked", "item_id": "pot", "event": "buy"}])
    return spent


def test_the_outcome_agrees_with_scipy(address, db, recorder):
    spent = simulate(address, 1, 900, {"control": 0.2, "model": 0.35})
    found = db.outcome(address, "buy", worth="price", report="trial.html").set_index("arm")
    bought = {arm: [100 * (value > 0) for value in values] for arm, values in spent.items()}
    for column, samples in (("conversion", bought), ("value", spent)):
        welch = stats.ttest_ind(samples["model"], samples["control"], equal_var=False)
        low, high = welch.confidence_interval()
        assert found.loc["model", f"{column}_diff"] == pytest.approx((low + high) / 2)
        # Student's interval is a little wider than the normal one.
        assert found.loc["model", f"{column}_diff_ci"] == pytest.approx((high - low) / 2, rel=0.004)
        for arm, sample in samples.items():
            assert found.users[arm] == len(sample)
            assert found.loc[arm, column] == pytest.approx(stats.tmean(sample))
            margin = stats.norm.ppf(0.975) * stats.sem(sample, ddof=column == "value")
            assert found.loc[arm, f"{column}_ci"] == pytest.approx(margin)
    assert recorder.notes == ["Wrote trial.html."]
    assert "higher</b> than with the best-sellers" in Path("trial.html").read_text()


def test_it_warns_of_a_trial_that_cannot_tell(db, recorder):
    PRICED.publish("shop.sqlite")
    simulate("shop.sqlite", 2, 400, {"control": 0.2, "model": 0.2})
    found = db.outcome("shop.sqlite", "buy", lift=20)
    needed, base = found.users_needed[0], found.conversion[0] / 100
    assert f"too small to tell. It has 400 users, and needs about {needed:,}" in recorder.notes[-1]
    # With so many users, four trials in five would show that lift.
    sizes, rates = (int(0.4 * needed), int(0.6 * needed)), (base, 1.2 * base)
    draws = [
        stats.binom.rvs(size, rate, size=20_000, random_state=size) / size
        for size, rate in zip(sizes, rates, strict=True)
    ]
    errors = sum(p * (1 - p) / size for p, size in zip(draws, sizes, strict=True)) ** 0.5
    assert (draws[1] - draws[0] > 1.96 * errors).mean() == pytest.approx(0.8, abs=0.015)

    db.outcome("shop.sqlite", "bought")
    assert "The recorded kinds are buy, view." in recorder.notes[-2]
    assert "at least 10 users who converted" in recorder.notes[-1]
    rows("shop.sqlite", "delete from assignments where arm = 'control' and user_id < '2-28'")
    db.outcome("shop.sqlite", "buy", report="trial.html")
    assert "sizes are off" in recorder.notes[-2]
    assert "This trial cannot be trusted" in Path("trial.html").read_text()


def test_a_question_without_an_answer_names_the_cause(db):
    PRICED.publish("shop.sqlite")
    with pytest.raises(cfsql.DataError, match="No trial has run"):
        db.outcome("shop.sqlite")
    simulate("shop.sqlite", 3, 20, {"control": 0.5, "model": 0.5})
    for options, cause in (
        ({"worth": "cost"}, "It has price"),
        ({"trial": 2}, "must be one of 1"),
        ({"until": "2020-01-01"}, "an arm is still empty"),
    ):
        with pytest.raises(cfsql.CfsqlError, match=cause):
            db.outcome("shop.sqlite", **options)


@pytest.mark.slow
def test_without_a_real_difference_it_claims_one_about_once_in_twenty(db):
    PRICED.publish("shop.sqlite")
    claims = 0
    for seed in range(200):
        simulate("shop.sqlite", seed, 200, {"control": 0.3, "model": 0.3})
        model = db.outcome("shop.sqlite", "buy").iloc[1]
        claims += abs(model.conversion_diff) > model.conversion_diff_ci
    assert 4 <= claims <= 17  # which holds 98% of the time at a true rate of 5%


@pytest.mark.slow
def test_shoppers_on_the_real_server_show_a_planted_lift():
    """They do not know their arm. They buy more often if the list starts with a teapot."""
    PRICED.publish("shop.sqlite")
    chance = random.Random(0)
    with serving("shop.sqlite", "--control", 0.5) as server:
        server.answer("/preview/lists", user="a manager")
        for user in range(2_000):
            answer = server.answer(user=user, item="sencha", n=1)
            [item] = ids(answer["items"])
            assert (answer["arm"], item) in (("model", "pot"), ("control", "assam"))
            if chance.random() < (0.2 if item == "pot" else 0.1):
                order = {"user_id": user, "item_id": item, "event": "purchase"}
                assert server.request("POST", "/events", order)[0] == 200
        time.sleep(0.5)
        printed = cli("outcome", "shop.sqlite", "--goal", "purchase", "--format", "csv").stdout
    _, control, model = (line.split(",") for line in printed.splitlines())
    assert int(control[1]) + int(model[1]) == 2_000
    assert abs(float(model[3]) - 10) < float(model[4]) < float(model[3])
