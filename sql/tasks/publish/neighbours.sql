-- The answer of `similar --all`, by number.
-- Input:  nearest, items
-- Output: neighbours, as in live/published.sql
select
    items.number as item_no,
    nearest.rank,
    others.number as neighbour_no,
    coalesce(nearest.similarity, 0) as similarity
from nearest
inner join items on nearest.item_id = items.id
inner join items as others on nearest.neighbour_id = others.id
order by items.number, nearest.rank;
