-- The answer of `similar --all`, by the publication's numbers.
-- Input:  nearest, items (a renumbering)
-- Output: neighbours, as in live/published.sql
select
    items.shared_no as item_no,
    nearest.rank,
    others.shared_no as neighbour_item_no,
    coalesce(nearest.similarity, 0) as similarity
from nearest
inner join items on nearest.source = items.own_no
inner join items as others on nearest.neighbour = others.own_no;
