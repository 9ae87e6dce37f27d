"""The figures: the outcome of a trial, and how each placement does."""

import random
import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from reference_ledger import ledger, meaning_of
from reference_live import TEA, Event, day
from scipy import stats
from server_support import serving
from support import cli

import cfsql
from cfsql.serving.console.results import results
from cfsql.serving.console.status import status
from cfsql.serving.target import now

PRICES = {"mug": 4.5, "pot": 30.0, "spoon": 1.0}
PRICED = replace(TEA, attributes={(item, "price"): [str(price)] for item, price in PRICES.items()})
SELLING = replace(PRICED, has_sales=True)


@pytest.fixture
def address(address):
    PRICED.publish(address)
    return address


def ids(listed):
    return [one["item_id"] for one in listed]


def rows(address, query, **values):
    with cfsql.live(address) as live:
        return live.target.rows(query, **values)


def trial_of(address, number, start, users, deeds):
    """A trial from the day `start`, in whose arms each user does `deeds(arm, their number)`."""
    events = []
    with cfsql.live(address) as live, live.target.writing() as session:
        trial = {"number": number, "start": day(start)}
        columns = "trial_no, control_share, started_at"
        session.run(f"insert into trials ({columns}) values ($number, 0.5, $start)", **trial)
        for arm, serial in ((arm, n) for arm in ("control", "model") for n in range(users)):
            user = f"{arm} {serial}"
            joining = "insert into assignments values ($user, $number, $arm, $start)"
            session.run(joining, user=user, arm=arm, **trial)
            for step, (kind, item, quantity) in enumerate(deeds(arm, serial)):
                deed = {"user_id": user, "item_id": item, "event": kind, "quantity": quantity}
                events.append(deed | {"time": day(start + 1 + step / 100)})
    with cfsql.live(address) as live:
        live.record_all(events)


BUY, VIEW = ("purchase", "pot", None), ("view", "pot", None)


@pytest.mark.parametrize(
    ("deeds", "goal", "converted", "value"),
    [
        ([VIEW, ("cart", "pot", 2)], None, 0, 0),
        ([VIEW, ("purchase", "mug", 2)], None, 1, 9),
        ([VIEW], "view", 1, 0),
        ([VIEW, ("purchase", "mug", 2)], "view", 1, 9),
        ([("Purchase", "pot", 3), ("return", "pot", 1)], "purchase", 1, 60),
        ([("purchase", "pot", 3), ("purchase", "pot", -2)], None, 1, 30),
        ([BUY, ("return", "pot", None)], None, 0, 0),
        ([("return", "pot", 1)], None, 0, 0),
        ([("purchase", "pot", -1)], "purchase", 0, 0),
        ([("return", "pot", 1), BUY], None, 1, 30),  # of something bought before the trial
        ([BUY, ("dislike", "pot", None)], None, 1, 30),
        ([("dislike", "pot", None)], "dislike", 1, 0),
        ([("booking", "pot", 2), ("order", "mug", 1)], "booking", 1, 60),
    ],
)
def test_what_converts_and_what_is_money(address, db, deeds, goal, converted, value):
    SELLING.publish(address)
    trial_of(address, 1, 10, 1, lambda arm, _: deeds * (arm == "model"))
    control, model = db.outcome(address, goal, worth="price").itertuples()
    assert (control.converted, control.value) == (0, 0)
    assert (model.converted, model.value) == (converted, value)


def test_a_look_converts_only_until_there_are_sales(address, db):
    trial_of(address, 1, 10, 2, lambda arm, serial: [VIEW, ("return", "pot", 1)][serial:][:1])
    assert list(db.outcome(address).converted) == [1, 1]
    with cfsql.live(address) as live:
        live.record("model 1", "mug", "purchase")
    assert list(db.outcome(address).converted) == [0, 1]


def test_sales_and_returns_may_come_with_the_export(address, db):
    exported = [
        Event("control 0", "mug", day(9), "order", 1, basket="before the trial"),
        Event("control 0", "spoon", day(12), "order", 2, basket="in the export alone"),
        Event("model 0", "pot", day(12), "order", 3, basket="also recorded"),
        Event("model 0", "pot", day(13), "order", -1, basket="a return"),
    ]
    replace(SELLING, learned=exported).publish(address)
    trial_of(address, 1, 10, 1, lambda arm, _: [("purchase", "pot", 3)] * (arm == "model"))
    assert list(db.outcome(address, worth="price").value) == [2, 60]


def test_a_trial_ends_where_the_next_starts(address, db):
    trial_of(
        address, 1, 10, 10, lambda arm, serial: [BUY] * (serial < (2 if arm == "model" else 1))
    )
    trial_of(address, 2, 20, 10, lambda arm, serial: [BUY] * (arm == "control"))
    assert list(db.outcome(address, trial=1).conversion) == [10, 20]
    assert list(db.outcome(address).conversion) == [100, 0]
    rows(address, "update trials set ended_at = $end where trial_no = 2", end=day(20.5))
    assert list(db.outcome(address).conversion) == [0, 0]


def test_with_a_worth_the_headline_is_about_value(db, recorder):
    def deeds(arm, serial):
        item, buyers = ("spoon", 60) if arm == "model" else ("pot", 30)
        return [("purchase", item, 1)] * (serial < buyers)

    PRICED.publish("shop.sqlite")
    trial_of("shop.sqlite", 1, 10, 100, deeds)
    table = db.outcome("shop.sqlite", report="trial.html")
    assert "<b>conversion was 100.0% higher</b>" in Path("trial.html").read_text()
    with cfsql.live("shop.sqlite") as live:
        in_console = status(live.target)["trial"]
    assert "".join(in_console["headline"]) == recorder.notes[0]
    assert in_console["model"]["conversion_diff_ci"] == table.conversion_diff_ci[1]

    table = db.outcome("shop.sqlite", worth="price", report="trial.html")
    page = Path("trial.html").read_text()
    assert list(table.value) == [9, 0.6]
    assert "<b>value for each user was 93.3% lower</b>" in page
    assert "Each user was worth 0.60, against 9.00." in page
    # The textbook's size for two equal arms, with the variance of the control.
    needed = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 * (189 * 100 / 99) * 4 / 0.9**2
    assert table.users_needed[0] == pytest.approx(needed, abs=1)


def credited(events, placement_of, since):
    """{(placement, day, count): how many}, in plain Python."""
    counts, named = Counter(), {"impression": "shown", "look": "clicked", "choice": "clicked"}
    clicks = [one for one in events if named.get(meaning_of(one)[0]) == "clicked"]
    for one in events:
        if count := named.get(meaning_of(one)[0]):
            counts[placement_of[one], one.time.date(), count] += 1
    trades = [one for one in events if meaning_of(one)[1] == "buy"]
    for sale in (slip.event for account in ledger(trades).values() for slip in account.slips):
        before = [
            (click.time, placement_of[click])
            for click in clicks
            if (click.user, click.item) == (sale.user, sale.item) and placement_of[click]
            if timedelta() <= sale.time - click.time <= timedelta(7)
        ]
        counts[placement_of[sale] or max(before, default=[None])[-1], sale.time.date(), "sold"] += 1
    return {key: count for key, count in counts.items() if key[0] and key[1] >= since}


def test_each_placements_figures_agree_with_plain_python(address):
    chance, midnight = random.Random(0), now().replace(hour=0, minute=0, second=0, microsecond=0)
    kinds = ["impression"] * 3 + ["click", "view", "play", "purchase", "purchase", "return", "hide"]
    placement_of = {
        Event(
            str(chance.randrange(8)),
            chance.choice(TEA.items),
            midnight - timedelta(hours=hours),
            chance.choice(kinds),
            serial=hours,
        ): chance.choice(["default", "gone", None, None])
        for hours in range(36 * 24)
    }
    SELLING.publish(address)
    with cfsql.live(address) as live:
        names = ("user_id", "item_id", "event", "time", "placement")
        sent = [(one.user, one.item, one.event, one.time, at) for one, at in placement_of.items()]
        live.record_all(dict(zip(names, row, strict=True)) for row in sent)
        found = results(live.target)
    expected = credited(list(placement_of), placement_of, midnight.date() - timedelta(29))
    assert {
        (one["placement"], daily["day"], count): daily[count]
        for one in found
        for daily in one["days"]
        for count in ("shown", "clicked", "sold")
        if daily[count]
    } == {(name, str(date), count): n for (name, date, count), n in expected.items()}
    assert [(one["placement"], one["model"]) for one in found] == [
        ("default", "made up"),
        ("gone", None),
    ]
    for one in found:
        assert one["sold"] == sum(daily["sold"] for daily in one["days"]) > 20
        assert one["click_rate"] == pytest.approx(100 * one["clicked"] / one["shown"])


def test_a_click_earns_the_exported_sales_of_seven_days(address):
    click = now() - timedelta(33)
    sales = {"ann": timedelta(7), "bob": timedelta(7, 60)}
    learned = [Event(user, "pot", click + wait, "order") for user, wait in sales.items()]
    replace(SELLING, learned=learned).publish(address)
    with cfsql.live(address) as live:
        for user in sales:
            live.record(user, "pot", "click", click, placement="default")
        [found] = results(live.target)
    assert [found[name] for name in ("shown", "clicked", "sold", "click_rate")] == [0, 0, 1, None]


@pytest.mark.slow
def test_the_figures_work_on_a_shops_own_view(postgres, db):
    PRICED.publish(postgres)
    trial_of(postgres, 1, 10, 1, lambda arm, _: [BUY] * (arm == "model"))
    seven = "user_id, item_id, time, event, quantity, rating, basket_id"
    rows(postgres, f"create table public.orders as select {seven} from events")
    rows(postgres, "drop table events")
    rows(postgres, "create view events as select * from public.orders")
    assert list(db.outcome(postgres).converted) == [0, 1]
    with cfsql.live(postgres) as live:
        assert results(live.target)[0]["sold"] == 0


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
    lead = stats.tmean(spent["model"]) / stats.tmean(spent["control"]) - 1
    headline = f"value for each user was {lead:.1%} higher"
    assert headline in recorder.notes[0] and recorder.notes[1:] == ["Wrote trial.html."]
    assert f"{headline}</b> than with the best-sellers" in Path("trial.html").read_text()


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
        server.answer("/console/list", user="a manager")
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
