"""A quicker way to the overlaps of dense data, where every meeting counts 1.

The busiest vias become bits, so that one `bit_count` stands for up to 64 meetings.
"""

from dataclasses import replace
from functools import partial
from math import ceil

from cfsql.engine.plan import Evaluate, Relation, Text, step, union

# Costs as measured, where a meeting that is made a row costs 1.
WORD_COST = 1 / 8  # to compare 64 vias of two sources
PAIR_COST = 1  # to add up the result for those two
LINK_COST = 10  # to make a link a bit


def with_shortcut(overlaps: Relation, asking: Relation, via_facts: Relation) -> Relation:
    """`overlaps` is overlaps.sql for the links `asking`."""
    return replace(overlaps, shortcut=partial(_counted, overlaps, asking, via_facts))


def _counted(
    overlaps: Relation, asking: Relation, via_facts: Relation, value: Evaluate
) -> Relation | None:
    given = overlaps.arguments
    vias, pairs = given["vias"], value(given["highest"]) ** 2
    if value(given["is_weighted"]) or value(via_facts["pairs"]) < PAIR_COST * pairs:
        return None
    busy = step("engine/bits/busy_vias", vias=vias, word_cost=WORD_COST * pairs).kept()
    words = ceil(value(busy.count()) / 64)
    # If only some sources ask, they save only their share.
    share = value(asking.count()) / value(via_facts["links"])
    saved = share * (value(busy.total("size * size")) - (PAIR_COST + words * WORD_COST) * pairs)
    uses_bits = saved > LINK_COST * value(busy.total("size"))

    quiet = vias.outside("via", busy, "via").kept() if uses_bits else vias
    meetings = [step("engine/bits/row_meetings", source_links=asking.per("source"), vias=quiet)]
    if uses_bits:
        meetings.append(_bit_meetings(asking, vias, busy, words))
    return step(
        "engine/bits/counts",
        meetings=union(meetings),
        tally=Text("sum(times)" if uses_bits else "count(*)"),  # a count takes half the room
        highest=given["highest"],
        min_support=given["min_support"],
    )


def _bit_meetings(asking: Relation, vias: Relation, busy: Relation, words: int) -> Relation:
    columns = ", ".join(f"bit_or(if(word = {n}, bits, 0)) as word_{n}" for n in range(words))
    # DuckDB checks a sum of integers for overflow, which would double the time.
    in_common = " + ".join(
        f"cast(bit_count(x.word_{n} & y.word_{n}) as float)" for n in range(words)
    )
    everyones = vias.among("via", busy, "via").columns("via", source="unnest(targets)")
    asked, met = (
        step("engine/bits/bit_rows", links=links, busy=busy, columns=Text(columns)).kept()
        for links in (asking, everyones)
    )
    return step(
        "engine/bits/bit_meetings", asked=asked.per("source"), met=met, in_common=Text(in_common)
    )
