"""Sparse products: links packed into lists, sums that are exact, and the top K of each owner.

Nothing here changes a result. It is what makes the plain formulas quick, and bounds their memory.
"""

from dataclasses import replace

from cfsql.engine.plan import Job, Relation, Text, step


def packed(links: Relation, has_weights: bool) -> Relation:
    """A row for each via. Lists cannot spill to disk, so they are made in batches."""
    rows = step("engine/packed_links", links=links.per("via"), has_weights=has_weights)
    # A link in a list is a sixth of the work of a pair to count.
    rows = replace(rows, is_packed=True, cost=rows_each(links, "via", 1 / 6))
    return rows.kept(Job("Indexing", links.count()))


def packed_neighbours(neighbours: Relation) -> Relation:
    return replace(step("engine/packed_neighbours", neighbours=neighbours), is_packed=True)


def unpacked(neighbours: Relation) -> Relation:
    return step("engine/unpacked", packed=neighbours)


def nearest(neighbours: Relation, k: int) -> Relation:
    return replace(step("engine/nearest", packed=neighbours, k=k), is_packed=True)


def weighing(has_weights: bool) -> tuple[str, ...]:
    """The macros for a step that spreads packed rows."""
    return () if has_weights else ("engine/no_weights",)


def bounded(entries: Relation, owner: str, packed: Relation, power: float = 1.0) -> Relation:
    """Rows (owner, via, weight) that are about to meet their vias' lists, with a grid for sums."""
    inputs = {"entries": entries, "owner": Text(owner), "peaks": packed, "power": power}
    grids = step("engine/grids", **inputs)
    cost = entries.cost
    if cost is None:
        # One pass finds both costs and grids, and spares each batch a scan of the vias.
        whole = step("engine/all_grids", **inputs).kept()
        cost = whole.columns("number", "cost")
        grids = replace(grids, shortcut=lambda _: whole.per("number"))
    return step("engine/bounded", entries=entries, owner=Text(owner), grids=grids).costing(cost)


def meetings(entries: Relation, owner: str, packed: Relation) -> Relation:
    """The cost of spreading the lists that each owner's rows name."""
    return step("engine/costs", entries=entries, owner=Text(owner), peaks=packed)


def rows_each(entries: Relation, owner: str, rows: float) -> Relation:
    """The cost of making so many rows for each entry."""
    return step("engine/flat_costs", entries=entries, owner=Text(owner), cost=rows)


def staged(packed: Relation, voters: Relation) -> Relation:
    """The packed rows that these voters name, and perhaps others."""
    return replace(packed.among("via", voters, "via"), kind="staged")


def contenders(entries: Relation, owner: str, value: str, k: int) -> Relation:
    """Each owner's k highest with their ties, and perhaps others."""
    made = step("engine/contenders", entries=entries, owner=Text(owner), value=Text(value), k=k)
    return replace(made, kind="hint")
