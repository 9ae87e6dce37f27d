"""A fitted model is whole: its settings and its own tables. No fit changes an answer."""

import gc
import random
import shutil
import weakref

import duckdb
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import frame, shop_log, shop_tags, tag_frame

import cfsql
from cfsql.__main__ import run

# Between them, these give every model option a value that is not its default.
SETTINGS = [
    ("itemcf", {"k": 4, "alpha": 0.8, "beta": 0.2, "gamma": 0.4, "shrink": 1, "normalize": True}),
    ("itemcf", {"similarity": "bm25", "max_degree": 6, "power": 2, "novelty": 0.3, "damping": 1}),
    ("itemcf", {"via": "basket", "event_weights": {"view": 0.5, "buy": 3}, "liked": 2, "hop": 1}),
    ("itemcf", {"ridge": 2, "k": 4}),
    ("itemcf", {"towards": "buy"}),
    ("itemcf", {"window": 2, "distance": 1, "backward": 0.3, "recency": 1, "weight": "count"}),
    (
        "usercf",
        {
            "similarity": "rp3",
            "min_support": 2,
            "learn_from": "days_ago < 15",
            "vote_recency": 1,
            "weight": "rating",
        },
    ),
    (
        "content",
        {"attributes": ["tags"], "words": "title", "trend": 1, "half_life": 2, "slow_half_life": 9},
    ),
    # `again` and rp3 have defaults of their own, which the usual ones must be able to override.
    ("again", {"loyalty": 1, "recency": 0, "weight": "one"}),
    (
        "trending",
        {
            "learn_from": "user_id <> '3'",
            "half_life": 3,
            "weight": "quantity",
            "event_weights": "view=1,buy=5",
        },
    ),
    ("blend", {"mix": 0.3, "similarity": "rp3", "gamma": 0, "user_side": "k=2,similarity=iuf"}),
    (
        "blend",
        {
            "mix": {"item": 1, "again": 0.5, "content": 2, "popular": 0.2, "trending": 0.1},
            "half_life": 1,
            "again_side": {"power": 2, "event_weights": {"view": 0.2, "buy": 2}},
            "content_side": {"k": 3, "attributes": ["brand"]},
        },
    ),
    (
        "blend",
        {
            "mix": {"next": 1, "looked": 2},
            "next_side": {"k": 5, "shrink": 1},
            "looked_side": {"recency": 1},
        },
    ),
]
EDITS = [
    "insert into ratings values ('u{step}', '{item}', 4, timestamp '2023-12-01')",
    "insert into ratings values ('{user}', 'i{step}', 5, timestamp '2023-11-20')",
    "delete from ratings where user_id = '{user}'",
    "delete from ratings where item_id = '{item}'",
    "update ratings set rating = 6 - rating where user_id = '{user}'",
    "update ratings set rated_at = timestamp '2023-11-01' where item_id = '{item}'",
    "update catalogue set tags = 'a|z', brand = 'z' where item_id = '{item}'",
    "update items set title = 'Renamed {step}' where item_id = '{item}'",
]
# Titles are left out, since a macro may show either the stored ones or today's.
MACROS = """
select 'user' as asked, rank, item_id, score from recommend('2')
union all select 'cart', rank, item_id, score from recommend_for(['1', '5'])
union all select 'item', rank, neighbour_id, similarity from similar_items('5')
order by asked, rank
"""
TEA_SHOP = [
    (user, item)
    for user, items in {"ann": "mug tea", "bob": "mug pot tea", "cy": "tea urn"}.items()
    for item in items.split()
]


def log(seed, **sizes):
    return pd.DataFrame(shop_log(seed, **sizes))


def products(seed):
    table = tag_frame(shop_tags(seed))
    brands = [f"b{(n + seed) % 4}" for n in range(len(table))]
    return table.assign(title="Product " + table["item"], brand=brands)


def assert_same(found, expected):
    assert len(expected) > 0
    assert_frame_equal(found, expected, rtol=1e-9, atol=1e-14)


def scores(table):
    return dict(zip(table.item_id, table.score.round(3), strict=True))


class Twins:
    """Two databases that get the same data. Only `fitted` is ever fitted."""

    def __init__(self, fitted, fresh, chance):
        self.fitted, self.fresh, self.chance = fitted, fresh, chance
        self.fits = {}  # from each stored name to its model and options
        self.macro_answers = None
        self.steps = 0
        self.load_the_first_data()

    def on_both(self, change):
        change(self.fitted)
        change(self.fresh)

    def load_the_first_data(self):
        """Tables that were outdated in between may look valid again."""
        self.on_both(lambda db: db.load(log(4), catalogue=products(4)))

    def load_other_data(self):
        events = log(self.chance.randrange(100))
        self.on_both(lambda db: db.load(events))

    def load_a_catalogue(self):
        table = products(self.chance.randrange(100))
        self.on_both(lambda db: db.load(catalogue=table))

    def append(self):
        events = log(self.chance.randrange(100), users=12, items=14, baskets=4)
        self.on_both(lambda db: db.load(events, append=True))

    def edit(self):
        self.steps += 1
        user, item = self.chance.choice("345678"), self.chance.choice("234678")
        text = self.chance.choice(EDITS).format(step=self.steps, user=user, item=item)
        print("   ", text)
        self.fresh.sql(text, write=True)
        if self.chance.random() < 0.5:
            self.fitted.sql(text, write=True)
        else:
            with duckdb.connect("fitted.duckdb") as shell:
                shell.execute(text)

    def fit(self, model, options, name):
        self.fitted.fit(model, **options, **({"as_": name} if name else {}))
        self.fits[name or model] = (model, options)
        if model == "itemcf" and not name:
            self.macro_answers = self.fitted.sql(MACROS)
            expected = self.fresh.recommend(model, items=[1, 5], **options)
            assert scores(self.macro_answers.query("asked == 'cart'")) == scores(expected)

    def check_macros(self):
        if self.macro_answers is not None:
            assert_same(self.fitted.sql(MACROS), self.macro_answers)

    def check_answers(self, name):
        model, options = self.fits[name]
        own = options if name == model else {}
        expected = self.fresh.recommend(model, all=True, reasons=True, **options)
        assert_same(self.fitted.recommend(name, all=True, reasons=True, **own), expected)
        if model in ("itemcf", "content"):
            # A K that is given to the call caps the list, and a stored one does not.
            expected = self.fresh.similar(model, all=True, n=3, **options)
            assert_same(self.fitted.similar(name, all=True, n=3, **own), expected)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes_and_fits_gives_the_answers_of_a_fresh_database(seed):
    """Three seeds share out the settings, each with an itemcf first. A failure prints its steps."""
    chance = random.Random(seed)
    with (
        cfsql.connect("fitted.duckdb", threads=1) as fitted,
        cfsql.connect(threads=1) as fresh,
    ):
        twins = Twins(fitted, fresh, chance)
        changes = [twins.edit] * 3 + [twins.append, twins.load_a_catalogue]
        changes += [twins.load_other_data, twins.load_the_first_data]
        for at, (model, options) in enumerate(SETTINGS[seed % 3 :: 3]):
            name = chance.choice([None, "mail", "pages"]) if at else None
            print("fit", model, options, "as", name)
            twins.fit(model, options, name)
            twins.check_macros()
            twins.check_answers(chance.choice(list(twins.fits)))
            for change in chance.sample(changes, chance.randint(1, 2)):
                print(change.__name__)
                change()
                twins.check_macros()
            twins.check_answers(chance.choice(list(twins.fits)))
        twins.load_the_first_data()
        twins.check_macros()
        for name in twins.fits:
            twins.check_answers(name)


def test_the_settings_use_every_model_option():
    from cfsql.ranking.model import MODEL_OPTIONS

    assert MODEL_OPTIONS.keys() <= {name for _, options in SETTINGS for name in options}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("loaded") / "shop.duckdb"
    with cfsql.connect(path) as db:
        db.load(log(4), catalogue=products(4))
    return path


@pytest.mark.parametrize(
    ("model", "options"),
    [pytest.param(*one, marks=() if one[0] == "blend" else pytest.mark.slow) for one in SETTINGS],
)
def test_settings_survive_being_stored(loaded, model, options):
    with cfsql.connect(shutil.copy(loaded, "shop.duckdb"), threads=1) as db:
        expected = db.recommend(model, [1, 2, 3], **options)
        db.fit(model, as_="kept", **options)
    with cfsql.connect("shop.duckdb", threads=1) as db:
        assert_same(db.recommend("kept", [1, 2, 3]), expected)


@pytest.fixture
def teas():
    with cfsql.connect("cfsql.duckdb") as db:
        db.load(frame(TEA_SHOP))
        yield db


def insert(db, user, item):
    db.sql("insert into ratings (user_id, item_id) values (?, ?)", [user, item], write=True)


def test_a_named_fit_replaces_no_other(teas):
    teas.fit("itemcf")
    assert run(["fit", "itemcf", "--k", "1", "--as", "pages"]) == 0
    assert_same(teas.recommend("pages", all=True), teas.recommend("itemcf", all=True, k=1))
    assert scores(teas.sql("from recommend('ann')")) == {"pot": 1.284, "urn": 0.577}


def test_another_models_fit_leaves_the_macros_alone(teas):
    teas.fit("itemcf")
    insert(teas, "zed", "jug")
    teas.fit("usercf")
    assert scores(teas.sql("from recommend('ann')")) == {"pot": 1.284, "urn": 0.577}


@pytest.mark.slow
def test_a_deleted_user_and_item_are_not_served(teas):
    fresh = teas.recommend("usercf", all=True)
    teas.fit("itemcf")
    teas.fit("usercf")
    insert(teas, "al", "jug")
    teas.fit("itemcf")
    teas.load(frame(TEA_SHOP))
    assert_same(teas.recommend("usercf", all=True), fresh)


def test_commands_work_after_a_fit_with_event_weights():
    products(4).to_csv("products.csv", index=False)
    with cfsql.connect("cfsql.duckdb", threads=1) as db:
        db.load(log(4))
        db.fit("itemcf", event_weights="view=1,buy=5")
    commands = ["info", "recommend itemcf --all --k 5", "load --catalogue products.csv"]
    assert [run(command.split()) for command in commands] == [0, 0, 0]


def test_the_macros_give_the_last_fits_answer_after_an_append(teas):
    teas.fit("itemcf")
    teas.load(frame([("cy", "mug")]), append=True)
    assert scores(teas.sql("from recommend('ann')")) == {"pot": 1.284, "urn": 0.577}


def test_a_fit_that_orders_ids_as_text_changes_no_tie_of_another_model(db):
    shelves = pd.DataFrame({"item": ["1", "9", "10", "GIFT"], "shelf": list("aabb")})
    db.load(frame([("1", "1"), ("2", "1"), ("2", "9"), ("2", "10"), ("3", "1")]), catalogue=shelves)
    fresh = db.recommend("itemcf", user=1, k=1)
    assert list(fresh.item_id) == ["9"]
    db.fit("blend", mix="item=1,content=1", k=1)
    assert_same(db.recommend("itemcf", user=1, k=1), fresh)


def test_a_k_given_to_similar_caps_the_list_and_a_stored_k_does_not(teas):
    teas.fit("itemcf", k=1)
    assert list(teas.similar(item="mug", k=1).neighbour_id) == ["tea"]
    with teas.snapshot("itemcf", k=1) as snapshot:
        assert list(snapshot.similar("mug").neighbour_id) == ["tea", "pot"]
    assert list(teas.sql("from similar_items('mug')").neighbour_id) == ["tea", "pot"]


@pytest.fixture
def open_connections(monkeypatch):
    """Counts the DuckDBs that were started and are still open, with the collector turned off."""
    started, connect = weakref.WeakSet(), duckdb.connect

    def watched(*arguments, **options):
        started.add(connection := connect(*arguments, **options))
        return connection

    def is_open(connection):
        try:
            connection.cursor().close()
        except duckdb.ConnectionException:
            return False
        return True

    monkeypatch.setattr(duckdb, "connect", watched)
    gc.disable()
    yield lambda: sum(map(is_open, started))
    gc.enable()


def test_a_snapshot_frees_each_model_as_soon_as_it_is_replaced_or_closed(teas, open_connections):
    counts = [open_connections()]
    with teas.snapshot("itemcf") as snapshot:
        for user in ("dee", "eve"):
            assert len(snapshot.recommend("ann")) == 2
            insert(teas, user, "pot")
            assert snapshot.refresh()
            counts.append(open_connections())
    assert [*counts, open_connections()] == [0, 1, 1, 0]
