"""The made-up files that the recorded calls read. Changing one needs a new recording."""

import gzip
import random
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[2]


def ratings():
    """Three tastes, with repeats, equal times, and twins whose scores tie."""
    draw = random.Random(0).random  # the one method whose sequence Python keeps
    rows = [
        (str(user), str(8 + int(draw() * 6) * 3 + (user + (draw() < 0.3)) % 3))
        for user in range(1, 25)
        for _ in range(4 + user % 5)
    ]
    rows += [("25", item) for user, item in rows if user == "2"]
    rows += [(user, "100") for user, item in rows if item == "9"]
    rows += [("26", "200")]
    start = datetime(2024, 1, 1)
    rated = [(*pair, 1 + int(draw() * 5), start + timedelta(int(draw() * 40))) for pair in rows]
    return pd.DataFrame(rated, columns=["user", "item", "rating", "timestamp"])


def orders():
    """A shop's log, with repeats, kinds of event, returns and guests, and passing fashions."""
    draw, rows = random.Random(1).random, []
    for order in range(70):
        user = None if order % 17 == 16 else str(1 + int(draw() * (6 + order // 5)))
        time = datetime(2024, 1, 1) + timedelta(hours=14 * order)
        items = {8 + int(draw() * 4) * 3 + (int(user or 0) + (draw() < 0.3)) % 3 for _ in range(3)}
        for item in sorted(items | ({8 + order // 6} if draw() < 0.9 else set())):
            kind, quantity = ("view", 1) if draw() < 0.3 else ("buy", 1 + int(draw() * 3))
            rows.append((user, item, 1 + int(draw() * 5), time, f"o{order}", kind, quantity))
    bought = [row for row in rows if row[0] and row[5] == "buy"]
    rows += [(*row[:3], row[3] + timedelta(1), f"r{row[4]}", "buy", -1) for row in bought[::25]]
    columns = ["user", "item", "rating", "timestamp", "order", "event", "quantity"]
    return pd.DataFrame(rows, columns=columns)


def products():
    """Those of `orders`, and one that has never sold."""
    tags = ("tea|green", "cup", "tea|black", "pot|green", "cup|black")
    rows = [
        (item, f"Product {item}", tags[item % 5], "ABC"[item % 3], item * 2.25, item % 7)
        for item in range(8, 22)
    ]
    return pd.DataFrame(rows, columns=["item", "title", "tags", "brand", "price", "stock"])


def write_inputs():
    """Fills the current folder."""
    table = ratings()
    orders().to_csv("orders.csv", index=False)
    products().to_csv("products.csv", index=False)
    table.to_csv("ratings.csv", index=False)
    table.to_csv("ratings.tsv.gz", index=False, sep="\t")
    table.to_json("ratings.jsonl", orient="records", lines=True, date_format="iso")
    with pd.ExcelWriter("book.xlsx") as book:
        table[:20].to_excel(book, sheet_name="draft", index=False)
        table[:60].to_excel(book, sheet_name="final", index=False)
        table[:50].to_excel(book, sheet_name="bare", index=False, header=False)
    odd = [f"{i}!é{u}!{r}!{t:%d/%m/%Y}\n" for u, i, r, t in table.itertuples(index=False)]
    Path("odd.txt").write_text("".join(["a!b!c!d\n", *odd, "9!é1!good!never\n"]), "cp1252")
    texts = {
        "titles.csv": 'item,title\n8,Red Mug\n9,Blue Mug\n10,=1+1\n11,Café\n12,"Tea, green"\n',
        "names.tsv": '9\tPipe, 1" wide\n12\tPipe, 12" long\n',
        "words.csv": 'user,item\nann,007\nann,7\nann,"a,b"\nBob,7\nBob,é\n10,7\n10,B\n9,007\n9,b\n',
        "more.csv": "user,item,rating\n1,11,5\n1,9,1\n30,8,4\n30,12,2\n",
        "lists.txt": "1 8 9 10\n2 8 9\n3 9 10 11\n4 8 11 12\n",
        "test.csv": "user,item\n1,9\n1,18\n2,10\n2,13\n3,11\n3,23\n4,12\n5,16\n99,8\n",
        "users.csv": "user\n10\n2\n",
        "only.csv": "".join(f"{item}\n" for item in range(8, 20)),
        "exclude.csv": "item\n9\n12\n",
        "empty.csv": "",
        "sent.csv": "user,item\n1,18\n2,11\n8,11\n",
        "visitors.csv": "user,item\nv1,8\nv1,11\nv2,13\nv2,10\nv2,16\n",
        "wanted.csv": "user,item\nv1,14\nv1,9\nv2,19\n",
        "theirs.csv": "user,item,rank\n1,18,1\n1,20,2\n2,13,1\n3,8,1\n3,23,2\n",
        "grid.csv": "user,mug,tea,pot\nann,5,3,\nbob,,4,2\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text, "utf-8")
    for name in ("data/rating.dat", "data/movies.dat", "tests/fixtures/format_1.duckdb"):
        shutil.copy(ROOT / name, Path(name).name)


def unpack_fixture():
    """Written by release 458980a: `orders` and `products`, `tune`, `fit itemcf` and `fit tuned`."""
    packed = (ROOT / "tests/fixtures/format_2_fitted.duckdb.gz").read_bytes()
    Path("format_2_fitted.duckdb").write_bytes(gzip.decompress(packed))
