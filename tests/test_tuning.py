"""`tune` is seeded, blind to the test, finds what was planted, and prints how to repeat it."""

import math
import random
import shlex
from dataclasses import replace

import pandas as pd
import pytest
from reference import draw
from support import Recorder, cli, clustered, frame, write_pairs

import cfsql
from cfsql import DataError, UsageError
from cfsql.parts import ItemCF, Next, Trending, UserCF
from cfsql.ranking.model import as_flags, built_in, restored, saved
from cfsql.tasks.tune import space, tuned, validation
from cfsql.tasks.tune.climb import Climb
from cfsql.tasks.tune.search import Search
from cfsql.tasks.tune.trials import METRICS

DAY = 86_400
START = 1_700_000_000


def leaderboard(data, **options):
    with cfsql.connect(threads=options.pop("threads", None)) as db:
        db.load(data)
        return db.tune(**{"budget": 2} | options)


def timed(rows, *more):
    return pd.DataFrame(rows, columns=["user", "item", "time", *more])


def walks(users=150, items=30, seed=0):
    """Visits that mostly go from an item to the next one: only their order tells."""
    chance, rows = random.Random(seed), []
    for user in range(users):
        item = chance.randrange(items)
        for step in range(6):
            rows.append((user, item, START + user * DAY + step))
            item = (item + 1) % items if chance.random() < 0.7 else chance.randrange(items)
    return timed(rows)


def groceries(seed=0):
    """Customers who keep buying their own few items, on ten days."""
    chance, rows = random.Random(seed), []
    for user in range(60):
        own = chance.sample(range(200), 4)
        for day in range(10):
            rows += [
                (user, i, START + day * DAY) for i in (chance.choice(own), chance.randrange(200))
            ]
    return timed(rows)


def habits(seed=0):
    """Customers who take a favourite twice, then 14 other items, and then the favourite again."""
    chance, rows = random.Random(seed), []
    for user in range(80):
        favourite, *others = chance.sample(range(30), 15)
        items = [favourite, favourite, *others, favourite]
        rows += [(user, item, START + day * DAY) for day, item in enumerate(items)]
    return timed(rows)


def chosen(board):
    words = shlex.split(board.options[0])
    return dict(zip(words[::2], words[1::2], strict=True))


@pytest.mark.slow
def test_other_test_pairs_give_the_same_leaderboard():
    train = [pair for pair in clustered() if draw(0, *pair) >= 0.2]
    test = [pair for pair in clustered() if draw(0, *pair) < 0.2]
    others = [pair for pair in clustered(users=90, items=60, seed=1) if draw(0, *pair) < 0.2]
    board = leaderboard(frame(train + test))
    assert board.equals(leaderboard(frame(others + train[::-1]), threads=1))
    assert board.equals(leaderboard(frame(train), test=write_pairs("test.csv", others)))
    assert not board.equals(leaderboard(frame(train[20:] + test)))


@pytest.mark.slow
def test_events_after_the_cut_change_nothing():
    def board(later):
        both = pd.concat([groceries().query(f"time < {cut}"), later.query(f"time >= {cut}")])
        return leaderboard(both, at=str(pd.Timestamp(cut, unit="s")), include_seen=True, budget=1)

    cut = START + 8 * DAY
    assert board(groceries()).equals(board(groceries(seed=1)[::3].eval("time = time + 99999")))


@pytest.mark.parametrize("split", ["last", "visits"])
@pytest.mark.slow
def test_it_finds_that_order_matters(db, recorder, split):
    db.load(walks())
    mix = chosen(db.tune(budget=3, split=split, n=2))["--mix"]
    weights = {name: float(x) for name, x in (one.split("=") for one in mix.split(","))}
    assert max(weights, key=weights.get) == "next"
    assert not any("validation is random" in note for note in recorder.notes)
    plain, found = db.evaluate(["itemcf", "tuned"], split=split, n=2).ndcg
    assert found > 1.3 * plain


@pytest.mark.slow
def test_it_finds_that_old_purchases_must_not_fade(db):
    """Two purchases 14 steps back outweigh the latest one only at a recency up to 0.25."""
    db.load(habits())
    db.tune(budget=6, validate="last", test=frame([]), include_seen=True, n=1)
    db.load(habits(seed=1))
    table = db.evaluate(["again", "tuned"], split="last", include_seen=True, n=1)
    assert list(table.hit_rate) == [0, pytest.approx(100, abs=5)]


@pytest.mark.slow
def test_it_finds_repeats_and_the_printed_options_reproduce_the_winner():
    groceries().to_csv("log.csv", index=False)
    cli("load", "log.csv")
    words = cli("tune", "--budget", 3, "--split", "time", "--include-seen", "--n", 3).stderr
    assert "  again: " in words
    assert "ahead of trending alone" in words
    assert " again alone" in words
    lists = cli("recommend", "tuned", "--all", "--n", 3, "--format", "csv").stdout
    printed = shlex.split(words.splitlines()[-1])
    assert lists == cli("recommend", *printed, "--all", "--format", "csv").stdout


@pytest.mark.slow
def test_it_finds_the_catalogue_where_the_log_is_too_thin(db):
    chance = random.Random(0)
    pairs = {(user, chance.randrange(8) * 60 + user % 60) for user in range(60) for _ in range(6)}
    shelves = pd.DataFrame({"item": range(480), "shelf": [f"s{n % 60}" for n in range(480)]})
    db.load(frame(sorted(pairs)), catalogue=shelves)
    assert "content=" in chosen(db.tune(budget=3))["--mix"]


def mostly_noise(telling, noisy):
    chance = random.Random(0)
    rows = [(user, item, START, telling) for user, item in clustered(users=120)]
    rows += [
        (str(u), str(chance.randrange(40)), START, noisy) for u in range(120) for _ in range(20)
    ]
    return timed(rows, "event")


def weights_of_kinds(board):
    weights = chosen(board[board.model != "ranker"].reset_index())["--event-weights"]
    return {kind: float(x) for kind, x in (one.split("=") for one in weights.split(","))}


@pytest.mark.slow
def test_it_finds_that_a_rare_kind_of_event_tells_more(db):
    db.load(mostly_noise("like", "play"))
    weights = weights_of_kinds(db.tune(budget=4, event_weights="play=0,like=1"))
    assert weights["like"] > weights["play"] == 1


@pytest.mark.slow
def test_it_finds_that_a_look_tells_less_than_a_sale(db):
    db.load(mostly_noise("buy", "view"))
    assert weights_of_kinds(db.tune(budget=4))["look"] < 1


@pytest.mark.slow
def test_it_finds_that_people_buy_what_they_looked_at_and_lists_nothing_bought(db):
    chance, rows = random.Random(0), []
    for user in range(40):
        early, late, *others = chance.sample(range(100), 6)
        steps = [(early, "view"), (early, "buy"), *((one, "view") for one in (late, *others, late))]
        steps += [(late, "view"), (late, "buy"), (early, "view")]
        rows += [(user, item, START + at * DAY, kind) for at, (item, kind) in enumerate(steps)]
    db.load(log := timed(rows, "event"))
    board = db.tune(budget=1, validate="time", days=2, test=frame([]), n=1)
    assert "looked=" in chosen(board)["--mix"]
    assert board.ndcg[0] == 100
    lists = db.recommend("tuned", all=True, n=5).astype({"user_id": int, "item_id": int})
    listed = log.merge(lists, left_on=["user", "item"], right_on=["user_id", "item_id"])
    assert set(listed.event) == {"view"}


@pytest.mark.slow
def test_a_plain_call_compares_with_a_standing_model_and_keeps_a_required_part(db):
    shelves = pd.DataFrame({"item": range(200), "shelf": [f"s{n % 7}" for n in range(200)]})
    db.load(groceries(), catalogue=shelves)
    options = {"validate": "time", "include_seen": True, "budget": 3}
    with db._workspace.command():
        found = tuned(db._workspace, options, built_in("popular", {}), keep=["content"])
    assert "content" in found.model.parts
    assert found.score > 2 * found.incumbent_score
    popular = db.evaluate("popular", split="time", include_seen=True)
    assert found.incumbent_score == pytest.approx(popular.ndcg[0])
    with pytest.raises(DataError, match="cfsql tune"):
        db.recommend("tuned", user=1)


def test_towards_counts_from_any_event_to_one_kind(db):
    """Three people viewed a. Two of them viewed b, and one of them bought c, as did one other."""
    events = ["1 a view", "2 a view", "3 a view", "1 b view", "2 b view", "3 c Buy", "4 c buy"]
    db.load(pd.DataFrame(map(str.split, events), columns=["user", "item", "event"]))
    lists = db.recommend("itemcf", items=["a"], towards="buy")
    assert dict(zip(lists.item_id, lists.score, strict=True)) == {"c": pytest.approx(6**-0.5)}
    with pytest.raises(DataError, match=r"no 'order'\. It has buy, view"):
        db.recommend("itemcf", items=["a"], towards="order")


@pytest.mark.slow
def test_it_finds_the_words_of_titles(db):
    chance = random.Random(0)
    pairs = {(user, chance.randrange(8) * 60 + user % 60) for user in range(60) for _ in range(6)}
    words = [chr(97 + n % 10) * 3 + chr(97 + n // 10) for n in range(60)]
    titles = pd.DataFrame({"item": range(480), "title": [f"{one} mug" for one in words * 8]})
    db.load(frame(sorted(pairs)), titles=titles)
    assert chosen(db.tune(budget=3))["--words"] == "title"


@pytest.mark.slow
def test_estimates_are_exact_and_standings_have_the_error_of_the_paired_gains(db, monkeypatch):
    """With fewer items than a shortlist holds, nothing is cut, so the kernel is the reference."""

    def measure(search):
        trials, start = search.trials, search.space.start()
        trials.follow_trend(start)
        other = replace(space.weighed(start, "content", 3.0), trend=1.0)
        before, after = (trials.exact(space.trimmed(one, [*one.parts])) for one in (start, other))
        for trial in (before, after, trials.estimate(other)):
            found.append({row["user_id"]: row["gain"] for row in trials.backend.rows(trial.gains)})
        found.append(trials.standing(after, before))
        raise KeyboardInterrupt

    found = []
    monkeypatch.setattr(Search, "run", measure)
    shelves = pd.DataFrame({"item": range(30), "shelf": [f"s{n // 6}" for n in range(30)]})
    db.load(walks(users=60), catalogue=shelves)
    with pytest.raises(KeyboardInterrupt):
        db.tune(split="last", include_seen=True, n=3)
    before, after, estimated, standing = found
    assert estimated == after != before
    leads, base = [after[user] - before[user] for user in before], sum(before.values())
    assert standing.lead == pytest.approx(sum(leads) / base)
    assert standing.error == pytest.approx(math.hypot(*leads) / base)


def crazes(seed=0):
    """For 60 days, most people buy the item of the moment, which changes every fourth day."""
    chance = random.Random(seed)
    days = (chance.uniform(0, 60) for _ in range(1500))
    return timed(
        (
            chance.randrange(150),
            int(day // 4 + chance.randrange(4)) if chance.random() < 0.7 else chance.randrange(60),
            START + int(day * DAY),
        )
        for day in days
    )


@pytest.mark.slow
def test_one_event_of_1970_leaves_the_half_life_alone():
    clean, dirty = (
        chosen(leaderboard(data, validate="time", test=frame([]), n=3))
        for data in (crazes(), pd.concat([crazes(), timed([(1, 59, DAY)])]))
    )
    assert float(dirty["--half-life"]) == float(clean["--half-life"]) < 8


@pytest.mark.slow
def test_periods_are_the_latest_days_in_a_row_and_all_count(db, recorder):
    db.load(groceries())
    options = {"include_seen": True, "n": 3}
    board = db.tune(minutes=0, validate="time", periods=2, days=2, test=frame([]), **options)
    assert " on 120 validation lists " in recorder.notes[-1]
    day = [str(pd.Timestamp(START + n * DAY, unit="s").date()) for n in range(11)]
    earlier, later = (
        db.evaluate("tuned", at=day[n], until=day[n + 2], **options).ndcg[0] for n in (6, 8)
    )
    assert earlier != later
    assert board.ndcg[0] == pytest.approx((earlier + later) / 2)
    with pytest.raises(UsageError, match="--validate time"):
        db.tune(periods=2)


@pytest.mark.sweep
@pytest.mark.parametrize("metric", METRICS)
def test_the_leaderboard_gives_the_metric_of_eval(db, metric):
    """The validation cut of a test file's training side is `eval`'s cut of the same data."""
    db.load(groceries())
    board = db.tune(minutes=0, metric=metric, validate="time", test=frame([]), include_seen=True)
    table = db.evaluate("tuned", split="time", include_seen=True)
    assert list(board.columns) == ["rank", "model", metric, "options"]
    assert board[metric][0] == pytest.approx(table[metric][0])
    assert board[metric][0] > 0


def test_random_validation_hides_pairs_of_users_outside_the_sample_too(db, monkeypatch):
    found, cut = [], validation.Validation.cuts

    def measured(self, backend, log):
        [(made, test)] = cut(replace(self, may_copy=False), backend, log)
        found.extend(backend.value(one.count()) for one in (made.train.pairs, test))
        return [(made, test)]

    monkeypatch.setattr(validation.Validation, "cuts", measured)
    monkeypatch.setitem(validation._SAMPLES, "random", 300)
    monkeypatch.setattr(validation, "_FEWEST_HITS", 0)
    db.load(frame(pairs := clustered()))
    db.tune(budget=1, test=frame([]))
    hidden = sum(draw(1, *pair) < 0.2 for pair in pairs)
    learned, scored = found
    assert learned == len(pairs) - hidden
    assert 0 < scored < hidden / 2


def test_a_blend_that_drowns_its_best_part_starts_again_from_that_part(db, monkeypatch):
    def measure(search):
        climb = Climb(search.trials, search.space, search.budget)
        found.append(search.trials.value(climb.best))
        climb.blend()
        found.extend([search.trials.value(climb.best), max(map(climb.alone, climb.tried))])
        raise KeyboardInterrupt

    found = []
    monkeypatch.setattr(Search, "run", measure)
    monkeypatch.setattr(Climb, "_walk", lambda *_: None)  # as if every weight were stuck
    monkeypatch.setattr(Next, "start_weight", 0.001)
    db.load(walks(users=60))
    with pytest.raises(KeyboardInterrupt):
        db.tune(split="last", n=1)
    before, after, best_part = found
    assert before < 0.8 * best_part
    assert after >= 0.95 * best_part


@pytest.mark.parametrize("quantity", [1, -1])
def test_repeats_are_counted_after_a_cut_by_time_and_beside_returns(db, monkeypatch, quantity):
    rows = [(user, item, START + DAY * day, 1) for day in range(9) for user, item in ["ax", "by"]]
    db.load(timed([*rows, ("a", "x", START + DAY + 1, quantity)], "quantity"))

    def stop(search):
        raise KeyError(search.space.facts)

    monkeypatch.setattr(Search, "run", stop)
    with pytest.raises(KeyError) as stopped:
        db.tune(split="time", include_seen=True)
    [facts] = stopped.value.args
    assert facts.pairs == 2
    assert "count" in facts.strengths


def test_random_validation_of_a_log_is_pointed_out(db, recorder):
    db.load(walks(users=20))
    db.tune(minutes=0)
    assert any("--validate time" in note for note in recorder.notes)
    assert "Ran 1 trial " in recorder.notes[-1]


def test_validation_that_the_data_cannot_give_names_the_cause(shop):
    with pytest.raises(DataError, match="--validate last needs times"):
        shop.tune(validate="last")
    shop.load(groceries())
    with pytest.raises(DataError, match="--validate random"):
        shop.tune(validate="visits", test=frame([]))


@pytest.mark.slow
def test_readers_are_served_meanwhile_and_an_interrupt_keeps_the_stored_model():
    class Interrupter(Recorder):
        def sql(self, name, *_):
            if name == "tasks/tune/standing":
                assert "tuned" in cli("info", "--format", "csv").stdout
                raise KeyboardInterrupt

    with cfsql.connect("cfsql.duckdb") as db:
        db.load(frame(clustered()))
        db.tune(budget=1)
        before = dict(db.info().values)["tuned"]
    with cfsql.connect("cfsql.duckdb", verbose=Interrupter()) as db:
        with pytest.raises(KeyboardInterrupt):
            db.tune(budget=4)
        assert dict(db.info().values)["tuned"] == before


def test_every_kind_of_winner_survives_storage():
    options = {"k": 9, "gamma": 0.3, "mix": 0.25, "damping": 0.6, "user_side": "k=5,gamma=0"}
    model = built_in("blend", options)
    assert restored("blend", saved(model)) == model
    assert (
        as_flags(model)
        == "blend --k 9 --gamma 0.3 --damping 0.6 --mix 0.25 --user-side k=5,gamma=0.0"
    )


@pytest.mark.slow
def test_tuned_works_wherever_a_model_does(shop, recorder):
    with pytest.raises(DataError, match="cfsql tune"):
        shop.recommend("tuned", user=1)
    shop.tune(budget=4)
    assert "Ran 4 trials" in recorder.notes[-1]
    assert shop.fit("tuned").rows[0] > 0
    score = shop.recommend("tuned", user=1).score[0]
    assert shop.explain("tuned", user=1, n=1).contribution.sum() == pytest.approx(score)
    table = shop.evaluate(["popular", "tuned"])
    assert table.ndcg[1] > table.ndcg[0]
    assert not any("another split" in note for note in recorder.notes)
    shop.evaluate("tuned", seed=5)
    assert any("another split" in note for note in recorder.notes)


@pytest.mark.slow
def test_the_ladders_reach_a_recency_that_the_panel_lacks(db, monkeypatch):
    """Three purchases of late beat six old ones and the very last only at a recency of about 1."""
    for part in (ItemCF, UserCF, Next, Trending):  # they would see the pattern in their own ways
        monkeypatch.setattr(part, "panel", lambda facts: [])
    rows = [
        (user, (user + item) % 3, START + step * DAY)  # all items sell alike, so no trend tells
        for user in range(21)
        for step, item in enumerate([0] * 6 + [1] * 3 + [2, 1])
    ]
    db.load(timed(rows))
    board = db.tune(budget=4, validate="last", test=frame([]), include_seen=True, n=1)
    assert (chosen(board)["--recency"], board.ndcg[0]) == ("1.0", 100)
