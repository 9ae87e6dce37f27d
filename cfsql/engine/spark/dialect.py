"""Translates a query of sql/ into what Spark 3.5 and later understand, with sqlglot."""

import re
from collections.abc import Mapping
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

Columns = tuple[tuple[str, tuple[str, ...]], ...]  # each input's name, and its columns

_LIST_FUNCTIONS = {
    "list_extract": "try_element_at({a}, int({b}))",
    "list_select": "transform({b}, _at -> element_at({a}, int(_at)))",
    "list_position": "nullif(array_position({a}, {b}), 0)",
    "list_dot_product": (
        "aggregate(zip_with({a}, {b}, (_x, _y) -> _x * _y), 0d, (_x, _y) -> _x + _y)"
    ),
}


@lru_cache(maxsize=1_000)
def translate(text: str, inputs: Columns, keeps_order: bool) -> str:
    """Older Sparks lack `* exclude` and `qualify`, so these are written out for the `inputs`."""
    tree = sqlglot.parse_one(text, read="duckdb")
    if isinstance(tree, exp.Create):
        tree = tree.expression.pop()
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Anonymous) and table.this.name == "query_table":
            table.set("this", exp.to_identifier(table.this.expressions[0].name))
    if not (keeps_order or tree.args.get("limit")):
        tree.set("order", None)  # it only helps DuckDB to skip rows
    schema: dict[str, object] = {name: dict.fromkeys(names, "unknown") for name, names in inputs}
    tree = qualify(tree, dialect="duckdb", schema=schema, validate_qualify_columns=False)
    for node in reversed(list(tree.walk())):
        if (mended := _for_spark(node)) is not node:
            node.replace(mended)
    return tree.sql("spark", comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def type_of(duckdb_type: str) -> str:
    return exp.DataType.build(duckdb_type, dialect="duckdb").sql("spark")


def _spark(template: str, **parts: exp.Expr) -> exp.Expr:
    """Spark's own text, around translated parts."""
    return exp.Var(this=template.format(**{n: f"({p.sql('spark')})" for n, p in parts.items()}))


def _for_spark(node: exp.Expr) -> exp.Expr:
    """The places where sqlglot's own translation is missing or means something else."""
    match node:
        case exp.Literal() if not node.is_string and not node.is_int:
            return exp.cast(exp.Literal.string(node.name), "double")  # else it is a decimal
        case exp.Cast(this=exp.Concat() as text) if text.expressions[0].name == "0x":
            return _spark("bigint(conv({digits}, 16, 10))", digits=text.expressions[1])
        case exp.GenerateSeries():
            series = "if({start} <= {end}, sequence({start}, {end}), array())"  # never downwards
            return _spark(series, start=node.args["start"], end=node.args["end"])
        case exp.Concat() if node.expressions[0].name != "0x":
            node.set("expressions", [exp.cast(part, "text") for part in node.expressions])
        case exp.Anonymous() if node.name.lower() == "epoch_us":
            return _spark("unix_micros(timestamp({time}))", time=node.expressions[0])
        case exp.Anonymous() if node.name.lower() == "error":
            return _spark("raise_error({text})", text=node.expressions[0])
        case exp.UnixToTime():
            return exp.cast(node.copy(), "timestampntz")
        case exp.Anonymous() if node.name.lower() == "list_reduce":
            items, merge = node.expressions
            rest = _spark("slice({items}, 2, size({items})), {items}[0]", items=items)
            return exp.Anonymous(this="aggregate", expressions=[rest, merge])
        case exp.Anonymous() if template := _LIST_FUNCTIONS.get(node.name.lower()):
            return _spark(template, **dict(zip("ab", node.expressions, strict=True)))
        case exp.ArraySlice():  # Spark takes a length for the end
            ends = {"start": node.args["start"], "end": node.args["end"]}
            return _spark("slice({items}, {start}, {end} - {start} + 1)", items=node.this, **ends)
        case exp.ArrayAgg(this=exp.Order() as order):
            [key] = order.expressions
            pairs = "array_sort(collect_list(named_struct('key', {key}, 'value', {value})))"
            return _spark(
                f"transform({pairs}, _pair -> _pair.value)", key=key.this, value=order.this
            )
        case exp.CTE():
            node.set("materialized", None)
        case exp.DataType(this=exp.DataType.Type.UINT):
            return exp.DataType.build("int")
        case exp.Select() if len(_unnests(node)) > 1:
            _zip_unnests(node)
        case exp.Select() if node.args.get("qualify"):
            _filter_outside(node)
    return node


def _unnests(query: exp.Select) -> list[exp.Expr]:
    bare = (one.unalias().unnest() for one in query.selects)  # a macro leaves parentheses
    return [one for one in bare if isinstance(one, exp.Explode)]


def _zip_unnests(query: exp.Select) -> None:
    """DuckDB unnests several lists side by side, and takes a null one for empty."""
    lists, columns = [], []
    for at, unnest in enumerate(_unnests(query)):
        lists.append(_spark("coalesce({items}, array())", items=unnest.this))
        columns.append(exp.to_identifier(f"list_{at}"))
        unnest.replace(exp.column(f"list_{at}", "zipped"))
    rows = exp.Inline(this=exp.Anonymous(this="arrays_zip", expressions=lists))
    alias = exp.TableAlias(this=exp.to_identifier("zipped"), columns=columns)
    query.append("laterals", exp.Lateral(this=rows, view=True, alias=alias))


def _filter_outside(query: exp.Select) -> None:
    """`qualify`, as a column of a subquery. Spark still knows a top K when it sees one."""
    outer = {name: query.args.pop(name, None) for name in ("with_", "order", "limit")}
    condition = query.args.pop("qualify").this
    inner = query.copy().select(exp.alias_(condition, "qualifies"), copy=False)
    columns = [exp.column(name, quoted=True) for name in query.named_selects]
    query.args.clear()
    for name, clause in outer.items():
        query.set(name, clause)
    query.select(*columns, copy=False).from_(inner.subquery("windowed"), copy=False)
    query.where("qualifies", copy=False)


def with_tables(query: str, views: Mapping[str, str]) -> str:
    """Has each input's name stand for its view."""

    def replaced(match: re.Match[str]) -> str:
        keyword, table, alias = match.groups()
        return f"{keyword} {views[table]}{alias or f' as {table}'}" if table in views else match[0]

    return re.sub(r"(?i)\b(from|join)\s+`?(\w+)`?(\s+as\b)?", replaced, query)
