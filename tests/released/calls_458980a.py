"""Calls of release 458980a, which added events, the catalogue, rules, snapshots and macros."""

from released.calls_d4f56bd import COMMANDS, ODD, ON_BOOK, READING, RUN

LOAD = "db.load('orders.csv', catalogue='products.csv')"
CSV = "--wait 1 --format csv"
ON_FILES = "--data orders.csv --catalogue products.csv --min-rating 2"

MODEL = (
    "--mix item=1,user=0.5,again=0.4,content=0.3,trending=0.1 --weight count --liked 2 "
    "--event-weights view=1,buy=3 --recency 0.5 --vote-recency 1 --loyalty 0.5 --via user "
    "--window 3 --distance 1 --backward 0.5 --hop 0.5 --trend 0.5 --half-life 5 "
    "--slow-half-life 30 --attributes tags,brand --again-side power=2 --content-side k=4"
)
KEYWORDS = (
    "mix={'item': 2, 'user': 1, 'again': 0.5, 'content': 1}, weight='rating', liked=2, "
    "event_weights={'view': 0.5, 'buy': 2}, recency=1, vote_recency=0.5, loyalty=1, via='user', "
    "window=2, distance=0.5, backward=0.3, hop=1, trend=1, half_life=10, slow_half_life=40, "
    "attributes=['tags'], again_side={'weight': 'one'}, content_side='power=2'"
)
NARROWING = "--only only.csv --exclude exclude.csv --where 'stock > 0' --max-per brand=2"
RULES = f"{NARROWING} --exclude-pairs sent.csv"
LIMITS = (
    "only='only.csv', exclude=[9], exclude_pairs=[(3, 14), (8, 17), ('v1', 11)], "
    "where='price < 40', max_per={'tags': 2}"
)
RATER = "k=3, shrink=5, min_support=2, max_degree=30, mix=0.7"


def _macros(*more):
    calls = ("recommend('1')", "recommend_for(['8', '11'], n := 3)", "similar_items('8')", *more)
    return [f'db.sql("from {call}")' for call in calls]


_STORED_ANSWERS = [
    "db.recommend('tuned', all=True, n=2)",
    "db.recommend('tuned', items=[8, 11], n=4, reasons=True)",
    *_macros(),
]

STORIES = {
    "names": [
        "{name for name in dir(cfsql.Database) if name[0] != '_'}",
        *(f"cfsql {command} --help" for command in (*COMMANDS, "split", "predict")),
    ],
    "load": [
        f"cfsql load orders.csv --catalogue products.csv {CSV}",
        "db.sql(\"from events where coalesce(user_id, '1') = '1' order by all\")",
        "db.sql('from catalogue order by item_id')",
        "db.load('orders.csv', append=True, columns='basket=order,event=event,quantity=quantity')",
        "db.load(catalogue=pd.DataFrame({'item': [8, 40], 'stock': [0, 7]}), append=True)",
        "db.sql(\"from catalogue where item_id in ('8', '9', '40') order by item_id\")",
        "db.search('product 21', n=1)",
        f"cfsql info --via user --window 2 --backward 0 {ON_FILES} {CSV}",
        "db.info(via='basket', window=None, backward=None)",
        f"cfsql search 'product 12' --n 1 {ON_FILES} {CSV}",
        f"cfsql sql 'select count(*) as n from events' {ON_FILES} {CSV}",
        "db.load('grid.csv', layout='matrix')",
        "db.sql('from ratings order by all')",
        "cfsql load lists.txt --layout baskets --no-header --format csv",
        "db.similar(item=8, via='basket')",
        "(db := cfsql.connect('cfsql.duckdb', wait=0.5)).search('8', n=1)",
    ],
    "models": [
        LOAD,
        *(
            f"db.recommend('{model}', [1, 2, 7], n=3, {options})"
            for model, options in (
                ("content", "k=5"),
                ("content", "attributes='brand', recency=1, power=2"),
                ("again", "loyalty=0"),
                ("again", "loyalty=1, recency=2, weight='quantity'"),
                ("trending", "half_life=3"),
                ("popular", "weight='count', event_weights='view=1,buy=4'"),
                ("itemcf", "via='basket'"),
                ("itemcf", "weight='rating', liked=3"),
                ("itemcf", "weight='quantity', similarity='bm25'"),
                ("itemcf", "window=2, distance=1, backward=0.2, recency=1"),
                ("itemcf", "hop=1, k=4"),
                ("itemcf", "trend=1, half_life=4, slow_half_life=20, damping=0.5"),
                ("usercf", "recency=1, vote_recency=2"),
                ("blend", "mix='item=1,popular=0.2,random=0.1', seed=3"),
            )
        ),
    ],
    "serve": [
        LOAD,
        f"cfsql recommend blend --user 1 --user 2 --n 4 --reasons {MODEL} {RULES} {CSV}",
        f"cfsql recommend itemcf --histories visitors.csv --n 2 {ON_FILES} {CSV}",
        "cfsql recommend itemcf --user 3 --user 99 --n 3 --fallback trending --output out.xlsx",
        f"db.recommend('blend', histories='visitors.csv', n=3, reasons=True, {KEYWORDS}, {LIMITS})",
        "db.recommend('itemcf', all=True, n=1, reasons=True)",
        f"cfsql explain blend --user 2 --n 1 {MODEL} {RULES} {ON_FILES} {CSV}",
        f"db.explain('content', 3, n=1, {KEYWORDS}, {LIMITS})",
        "db.explain('itemcf', 3, n=1, words=True)",
        f"cfsql similar blend --all --n 1 {MODEL} {NARROWING} {ON_FILES} {CSV}",
        "cfsql similar --item 8 --n 2 --exclude-pairs sent.csv --format csv",
        f"db.similar('blend', item=[8, 10], n=3, {KEYWORDS}, {LIMITS}, {READING})",
        "db.similar(all=True, via='basket', n=1)",
        "db.similar('content', item='Product 21', n=3)",
    ],
    "predict": [
        "db.load('ratings.csv', titles='titles.csv')",
        "cfsql predict blend --user 1 --user 2 --item 9 --item 'Red Mug' --k 3 --shrink 5 "
        f"--min-support 2 --max-degree 30 --mix 0.7 {RUN} --db cfsql.duckdb --output out.json",
        f"cfsql predict itemcf --pairs sent.csv {ON_FILES} {CSV}",
        f"cfsql predict biases --user é1 --item 9 --data {ODD} {CSV}",
        f"cfsql predict usercf --user 1 --item 9 {ON_BOOK} {CSV}",
        f"db.predict(model='blend', user=[1, 3], item=12, {RATER})",
        f"db.predict('usercf', pairs='test.csv', {READING})",
        "db.predict('itemcf', pairs=[(1, 10), (99, 10)])",
        f"cfsql explain blend --predict --user 1 --item 10 --k 2 {CSV}",
        "db.explain('itemcf', 2, 10, predict=True)",
        f"cfsql eval itemcf biases --predict {CSV}",
        "db.evaluate('usercf', predict=True, folds=2)",
    ],
    "evaluate": [
        LOAD,
        f"cfsql eval blend --split time --at 2024-02-01 --n 3 --include-seen {MODEL} {RULES} {CSV}",
        f"cfsql eval again --core 2 --n 2,4 --fallback popular {ON_FILES} {CSV}",
        "cfsql eval popular --test test.csv --lists theirs.csv --report out.html --segments "
        "--format csv",
        f"cfsql eval itemcf --test wanted.csv --histories visitors.csv {CSV}",
        f"db.evaluate('again', split='time', at='2024-02-01', core=2, n=3, include_seen=True, "
        f"fallback='trending', {KEYWORDS}, {LIMITS})",
        "db.evaluate('itemcf', split='visits', fraction=0.5, n=[2, 3])",
        "db.evaluate('popular', test='test.csv', lists={'other': 'theirs.csv'}, segments=True, "
        "report='out.html', command='make report')",
        "db.evaluate('usercf', test='wanted.csv', histories='visitors.csv', save=True)",
        "db.sql('from evaluations')",
    ],
    "split": [
        LOAD,
        f"cfsql split --split time --at 2024-02-01 --core 2 {ON_FILES} --output a {CSV}",
        "db.sql(\"from 'a/test.csv' order by all limit 4\")",
        f"cfsql split --folds 2 --seed 1 {RUN} --db cfsql.duckdb --output b {CSV}",
        f"cfsql split --fraction 0.3 --data {ODD} --output c {CSV}",
        f"cfsql split {ON_BOOK} --output d {CSV}",
        "db.split(output='e', split='visits', fraction=0.5)",
        "db.split('f', split='time', at='2024-02-01', core=2)",
        "db.split('g', folds=2, seed=3)",
        "{path.as_posix() for path in Path().glob('[a-g]/**/*.csv')}",
    ],
    "tune": [
        LOAD,
        "cfsql tune --budget 1 --minutes 0 --split time --at 2024-02-05 --validate last --liked 2 "
        f"--include-seen --event-weights view=1,buy=2 {ON_FILES} {CSV} # any rows",
        "db.tune(budget=1, minutes=0, split='time', at='2024-02-05', validate='time', liked=2, "
        "include_seen=True, event_weights={'view': 1, 'buy': 2}) # any rows",
    ],
    "fit": [
        LOAD,
        "db.fit('itemcf', k=4, recency=1)",
        *_macros("recommend('nobody')", "recommend(2, n := 2)", "similar_items('9', n := 2)"),
        "db.fit('content') # any rows",
        "db.fit('trending', half_life=3) # any rows",
        "db.recommend('content', 1, n=3)",
        "db.recommend('itemcf', 1, n=3, k=4, recency=1, power=2)",
        *_macros(),
        f"db.fit('itemcf', k=2, {KEYWORDS})",
        "db.sql('from item_neighbours order by item_id, rank')",
        f"cfsql fit blend --k 2 {MODEL} --db format_2_fitted.duckdb {CSV}",
    ],
    "snapshot": [
        LOAD,
        "(held := db.snapshot(model='itemcf', recency=1)).is_stale",
        "{name for name in dir(held) if name[0] != '_'}",
        "held.recommend(user=1, n=3, reasons=True)",
        "held.recommend([2, 99], n=3, fallback='trending', include_seen=True)",
        "held.recommend(items=[8, 11], only=range(8, 16), exclude=[9], where='stock > 0')",
        "held.recommend(2, exclude_pairs=[(2, 13)], max_per='brand=1')",
        "held.similar(item='Product 12', n=3, where='price < 40')",
        "held.recommend('nobody')",
        "held.is_stale, held.refresh()",
        "db.load('more.csv', append=True)",
        "held.is_stale, held.refresh(), held.is_stale",
        "held.recommend(30, n=3)",
        "held.close()",
        "held.recommend(1)",
        f"(held := db.snapshot('blend', {KEYWORDS})).recommend(2, n=4)",
        "held.similar(user=2, n=3)",
        "held.__enter__() is held, held.__exit__(None, None, None)",
    ],
    "stored by the release": [
        "(db := cfsql.connect('format_2_fitted.duckdb')).sql('select count(*) as n from events')",
        "db.sql('from catalogue order by item_id limit 3')",
        "db.sql('from item_neighbours order by item_id, rank limit 6')",
        *_STORED_ANSWERS,
        "db.similar('tuned', item=8, n=3)",
        "db.sql('create table mine as select 1 as one', write=True)",
        *_macros(),
        "db.recommend('tuned', 2, n=2, save=True)",
        "db.fit('usercf', k=2)",
        *_STORED_ANSWERS,
    ],
    "failures": [
        "db.load('words.csv')",
        "db.recommend('trending', 'ann')",
        "db.recommend('content', 'ann')",
        "db.recommend('itemcf', 'ann', via='basket')",
        "db.predict('itemcf', 'ann', 'B')",
        LOAD,
        "db.recommend('itemcf', 1, weight='heavy')",
        "db.recommend('blend', 1, mix='item=1,magic=2')",
        "db.recommend('itemcf', 1, max_per='brand')",
        "db.snapshot('itemcf', colour='red')",
        "db.tune(validate='soon')",
    ],
}
