"""Calls of release d4f56bd."""

COMMANDS = (
    "load",
    "fit",
    "recommend",
    "eval",
    "tune",
    "explain",
    "similar",
    "search",
    "info",
    "sql",
)

LOAD = "db.load('ratings.csv', titles='titles.csv')"
RUN = "--threads 2 --memory-limit 500MB --batch-size 300 --temp-dir . --show-sql"
ODD = (
    "odd.txt --columns item=a,user=b,rating=3,time=d --delimiter ! --encoding cp1252 "
    "--layout table --time-format %d/%m/%Y --header --quotes --skip-bad-rows"
)
MODEL = (
    "--similarity cosine --alpha 0.3 --beta 0.6 --gamma 0.4 --shrink 1 --min-support 2 "
    "--normalize --max-degree 9 --power 1.5 --novelty 0.2 --damping 0.3 --mix 0.7 "
    "--user-side k=4,beta=0.4"
)
RULES = "--only only.csv --exclude exclude.csv --include-seen"
ON_BOOK = "--data book.xlsx --sheet bare --titles names.tsv --no-header --no-quotes"

KEYWORDS = (
    "similarity='cosine', alpha=0.7, beta=0.4, gamma=0.2, shrink=0.5, min_support=2, "
    "normalize=True, max_degree=10, power=2, novelty=-0.2, damping=0.5, mix=0.3, "
    "user_side={'k': 6, 'alpha': 0.2}"
)
READING = (
    "columns={'user': 1, 'item': 'item'}, delimiter=',', encoding='utf-8', layout='table', "
    "time_format=None, sheet=None, header=True, quotes=True, skip_bad_rows=True"
)
LIMITS = "only='ratings.csv', exclude=['9', 12], include_seen=True"

# A short form of each command that takes --data.
ON_DATA = (
    "recommend usercf --all --n 1",
    "eval itemcf",
    "tune --budget 1",
    "explain itemcf --items 9 --n 2",
    "similar --item 9 --n 3",
    "search 1 --n 3",
    "info",
    "sql 'from ratings order by all limit 3'",
)

# The release cut a log with repeats wrongly, so splits by time are recorded without them.
LOAD_ONCE_EACH = [
    LOAD,
    "cfsql sql 'from ratings order by all' --output latest.parquet",
    "cfsql load latest.parquet --format csv",
]


def _any_rows(call):
    return f"{call} # any rows" if "tune" in call else call


def _table(name, order="all"):
    return [
        f"db.sql('from {name} order by {order}')",
        f"db.sql('select typeof(columns(*)) from {name} limit 1')",
    ]


_SOME = "db.sql('from ratings order by user_id, item_id limit 6')"

STORIES = {
    "names": [
        "set(cfsql.__all__)",
        "{name for name in dir(cfsql.Database) if name[0] != '_'}",
        "isinstance(db, cfsql.Database), isinstance(cfsql.__version__, str)",
        *(
            f"{{base.__name__ for base in cfsql.{name}.__mro__}}"
            for name in ("CfsqlError", "UsageError", "DataError", "UnknownIdError", "DatabaseError")
        ),
        "cfsql -h",
        *(f"cfsql {command} --help" for command in COMMANDS),
    ],
    "process": [
        "cfsql --version # any rows",
        "CFSQL_DB=shop.duckdb cfsql load ratings.csv --format csv",
        "cfsql recommend itemcf --user 1 --n 3 --db shop.duckdb --format json",
        "cfsql recommend itemcf --user nobody --db shop.duckdb",
        "cfsql recommend itemcf --bogus",
    ],
    "load": [
        "cfsql load ratings.csv --titles titles.csv --format json",
        *_table("ratings", "user_id, item_id"),
        *_table("items", "item_id"),
        f"cfsql load more.csv --append --min-rating 2 --db cfsql.duckdb --output out.csv {RUN}",
        "db.sql('from ratings where user_id in (?, ?) order by user_id, item_id', ['1', '30'])",
        f"cfsql load {ODD} --format csv",
        _SOME,
        "cfsql load book.xlsx --sheet final --no-quotes --format csv",
        "cfsql load lists.txt --layout lists --no-header --format csv",
        _SOME,
        "cfsql load ratings.tsv.gz more.csv --format csv",
        "db.load(source=[Path('ratings.jsonl'), 'more.csv'], min_rating=3, append=False)",
        _SOME,
        "db.load(ratings()[:30], titles=pd.DataFrame({'item': [8], 'title': ['Cup']}))",
        _SOME,
        "db.load(titles='titles.csv')",
        f"db.load('ratings.csv', append=True, {READING})",
        "db.load('book.xlsx', sheet=1, columns='user=user,item=item,time=')",
        "db.into('copy.parquet').sql('from ratings')",
        "db.load('copy.parquet')",
        _SOME,
    ],
    "models": [
        LOAD,
        *(
            f"db.recommend('{model}', all=True, n=2)"
            for model in ("itemcf", "usercf", "blend", "popular", "random")
        ),
        *(
            f"db.recommend('{model}', [1, 2, 10], k=5, n=4, similarity='{similarity}')"
            for model in ("itemcf", "usercf")
            for similarity in ("cosine", "iuf", "jaccard", "bm25", "rp3")
        ),
        *(
            f"db.recommend('{model}', user=[3, 25], n=4, {option})"
            for model, option in (
                ("itemcf", "alpha=0.8, beta=0.2"),
                ("usercf", "gamma=0.7, shrink=3"),
                ("itemcf", "min_support=3, normalize=True"),
                ("usercf", "max_degree=7, power=2"),
                ("itemcf", "novelty=0.5, damping=1"),
                ("blend", "mix=0.2, user_side='k=3,similarity=jaccard'"),
                ("random", "seed=7"),
            )
        ),
        "db.load('words.csv')",
        "db.recommend('itemcf', all=True)",
        "db.recommend('popular', all=True)",
        "cfsql recommend usercf --items '\"a,b\",7' --format csv",
    ],
    "serve": [
        LOAD,
        "cfsql recommend itemcf --user 1 --user 2 --n 3",
        f"cfsql recommend blend --users users.csv --k 6 --n 4 {MODEL} {RULES} {RUN} --format csv",
        "cfsql recommend usercf --items 8,9 --items 14 --engine duckdb --output out.json",
        "cfsql recommend itemcf --user 26 --user 99 --n 3 --fallback popular --output out.parquet",
        "cfsql recommend random --all --n 1 --seed 3 --db cfsql.duckdb --output out.jsonl",
        "cfsql recommend popular --user 26 --n 30 --output out.txt --format csv",
        f"db.recommend(model='blend', users='ratings.csv', k=7, n=1, "
        f"{KEYWORDS}, {LIMITS}, {READING})",
        "db.recommend('blend', items=[8, '9', 14.0], only=pd.DataFrame({'item': [10, 11, 12]}))",
        "db.recommend('usercf', users=[99, 26, 4], n=2, fallback='popular')",
        "db.recommend('itemcf', 26)",
        "db.into(target='out.csv').recommend('itemcf', 4, n=3)",
        "cfsql explain usercf --user 1 --n 2",
        f"cfsql explain blend --user 2 --k 6 --n 2 {MODEL} {RULES} {RUN} --format json",
        "cfsql explain itemcf --items 8,9 --item 'Café' --db cfsql.duckdb --output out.csv",
        "db.explain('blend', 3, 10)",
        "db.explain('itemcf', user=3, item=13)",
        f"db.explain(model='blend', items=[8, 11], k=5, n=2, {KEYWORDS}, {LIMITS}, {READING})",
        "cfsql similar --item 'Blue Mug'",
        f"cfsql similar blend --user 2 --k 6 --n 4 {MODEL} {RUN} "
        "--db cfsql.duckdb --output out.csv",
        "db.similar(user=2)",
        "db.similar('itemcf', item=8, similarity='jaccard')",
        f"db.similar(model='blend', item=9, k=4, n=3, {KEYWORDS})",
        f"cfsql search mug --n 2 {RUN} --db cfsql.duckdb --output out.json",
        "db.search('cafe')",
        "db.search(text='10', n=2)",
        "cfsql info",
        f"cfsql info --max-degree 6 {RUN} --db cfsql.duckdb --output out.csv",
        "db.info(max_degree=8)",
    ],
    "store": [
        *LOAD_ONCE_EACH,
        "cfsql fit itemcf --k 2 --n 10 --format csv",
        *_table("item_neighbours", "item_id, rank"),
        "db.recommend('itemcf', 1, k=2)",
        f"cfsql fit blend --k 2 {MODEL} {RUN} --db cfsql.duckdb --output out.json",
        "db.info()",
        f"db.fit(model='blend', k=1, {KEYWORDS})",
        "db.fit('usercf', k=2)",
        *_table("user_neighbours", "user_id, rank"),
        f"cfsql recommend blend --user 1 --n 2 {MODEL} --save --format csv",
        "db.recommend('usercf', [1, 26], k=2, n=2, fallback='popular', save=True)",
        "db.recommend('usercf', 1, n=1, save=True)",
        "db.recommend('popular', 1, n=1, save=True)",
        *_table("recommendations", "model, user_id, rank"),
        "cfsql eval itemcf popular --split last --save --format csv",
        "db.evaluate('blend', k=3, folds=2, seed=1, save=True)",
        *_table("evaluations", "model"),
        "cfsql sql --write "
        "\"delete from ratings where item_id = '9'; create table mine as select 1\"",
        "db.recommend('usercf', 1, k=2)",
        "db.info()",
        "db.sql(text='insert into mine values (?)', parameters=[2], write=True)",
        f"cfsql sql 'from mine' {RUN} --db cfsql.duckdb --output out.csv",
        "db.load('more.csv', append=True)",
        "db.info()",
    ],
    "sql": [
        LOAD,
        "cfsql sql 'select count(*) as n, 0.5::double as half, null as nothing from ratings'",
        "db.sql(\"from 'more.csv'\")",
        "db.sql(\"select count(*) as n from read_json('ratings.jsonl')\")",
        "db.sql('describe select user_id, rating from ratings')",
        "db.sql('summarize select rating from ratings') # any rows",
        "db.sql('explain from ratings') # any rows",
        "db.sql('explain analyze from ratings') # any rows",
        "db.sql('show tables') # any rows",
        "db.sql(\"pragma table_info('items')\") # any rows",
        "db.sql(\"call pragma_table_info('items')\") # any rows",
        "db.sql('set variable least = 5; select getvariable(?) as least', ['least'])",
        "db.sql('create temp table few as from items limit 2; select count(*) as n from few')",
        "db.sql('create temp macro twice(x) as 2 * x; select twice(2) as four')",
        "db.sql('prepare one as select 1 as one; execute one')",
        "db.sql('pivot ratings on rating using count(*) group by user_id order by 1 limit 2')",
        "db.sql('begin; delete from items; rollback', write=True)",
        "db.sql(\"copy (from items order by all limit 2) to 'out.csv'\", write=True)",
    ],
    "evaluate": [
        *LOAD_ONCE_EACH,
        "cfsql eval",
        "cfsql eval itemcf usercf --k 2,5 --n 3 --plot out.svg --format csv",
        f"cfsql eval blend random --fraction 0.3 --seed 4 {MODEL} {RUN} --output out.json",
        "cfsql eval usercf --split time --engine duckdb --db cfsql.duckdb --format json",
        "cfsql eval itemcf --folds 3 --format csv",
        "cfsql eval itemcf popular --test test.csv --output out.parquet",
        "db.eval()",
        "db.evaluate(['popular', 'itemcf'], k=[3, 6], n=5, split='last', plot='out.png')",
        "db.evaluate('usercf', split='time', fraction=0.4)",
        f"db.evaluate(models='blend', test='test.csv', {KEYWORDS}, {READING})",
        "db.evaluate('itemcf', test=pd.read_csv('test.csv'))",
    ],
    "tune": [
        LOAD,
        *map(
            _any_rows,
            [
                "cfsql tune --budget 2 --metric recall --n 3 --split time --fraction 0.3 --seed 1 "
                f"--max-degree 20 {RUN} --db cfsql.duckdb --output out.csv",
                "cfsql tune --budget 1 --test test.csv --format csv",
                "db.tune(metric='map', budget=1, n=3, test='test.csv', max_degree=20)",
                "db.tune(budget=3, split='random', fraction=0.25, seed=2)",
                "db.recommend('tuned', 1)",
                "db.evaluate('tuned')",
            ],
        ),
    ],
    "stored by the release": [
        "cfsql info --db format_1.duckdb --format csv",
        "cfsql recommend tuned --all --db format_1.duckdb --format csv",
        "cfsql explain tuned --user 1 --db format_1.duckdb --format csv",
        "cfsql similar tuned --user 1 --db format_1.duckdb --format csv",
        "cfsql eval tuned --fraction 0.5 --db format_1.duckdb --format csv",
        "cfsql fit tuned --db format_1.duckdb --format csv",
        "cfsql sql 'from recommendations order by all' --db format_1.duckdb --format json",
    ],
    "data": [
        _any_rows(f"cfsql {command} {source} --format csv")
        for command in ON_DATA
        for source in (f"--data {ODD}", ON_BOOK)
    ],
    "sample": [
        "(db := cfsql.connect()).load('rating.dat', titles='movies.dat')",
        "db.recommend('itemcf', 42)",
        "db.recommend('usercf', items=[1, 260, 1196], n=5)",
        "db.similar(item='Toy Story', n=5)",
        "db.search('star wars', n=3)",
        "db.evaluate(['usercf', 'popular'])",
    ],
    "failures": [
        "db.info()",
        "cfsql info",
        "db.load('missing.csv')",
        "db.load('empty.csv')",
        "db.load()",
        "cfsql load ratings.csv --db titles.csv",
        LOAD,
        "db.load('words.csv', min_rating=3)",
        "db.load('ratings.csv', encoding='klingon')",
        "db.recommend('itemcf', 'nobody')",
        "db.recommend('itemcf')",
        "db.recommend('itemcg', 1)",
        "db.recommend('tuned', 1)",
        "db.recommend('itemcf', 1, n=0)",
        "db.recommend('itemcf', 1, colour='red')",
        "db.recommend('usercf', 1, damping=1)",
        "db.similar(item='nothing like it')",
        "db.explain('popular', 1)",
        "db.fit('random')",
        "db.evaluate(fraction=1)",
        "db.tune(metric='speed')",
        "db.sql('delete from ratings')",
        "db.sql(\"copy ratings to 'out.csv'\")",
        "db.sql('from nowhere')",
        "db.sql('')",
        "db.into('out.doc')",
        "db.into('ratings.csv').info()",
        "db.into('nowhere/out.csv').info()",
        "cfsql recommend itemcf --user 1 --k many",
        "cfsql recommend itemcf --user 1 --master local",
        "cfsql eval --engine spark --master local",
        "cfsql eval --k 1,x",
        "cfsql info --format yaml",
        "cfsql sql 'drop table ratings'",
        "cfsql.connect(engine='oracle')",
        "cfsql.connect(master='local')",
        "cfsql.connect(memory_limit='lots')",
        "(db := cfsql.connect(path=Path('cfsql.duckdb'), threads=1, memory_limit='1GiB', "
        "batch_size=50, temp_dir='.', engine='duckdb', verbose=True)).recommend('itemcf', 1, n=2)",
        "db.__enter__() is db, db.__exit__(None, None, None)",
        "db.close()",
        "db.info()",
    ],
}
