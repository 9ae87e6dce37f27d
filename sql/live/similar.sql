-- An item's stored neighbours, under the live rules. In PostgreSQL it is cfsql.similar_items().
-- Input:  items, neighbours; $item_id, $n, and the parameters of lists/allowed.sql
-- Output: item_id, score, title, reason, in order
-- noqa: disable=ST03
with viewed as not materialized (
    select * from items
    where item_id = $item_id
),

nearest as (
    select neighbour_item_no as item_no, rank, similarity from neighbours
    where placement_no = $placement_no and item_no = (select item_no from viewed)
    order by rank
    limit 1000000
)

select
    items.item_id,
    chosen.similarity as score,
    items.title,
    (select 'goes with ' || coalesce(title, item_id) from viewed) as reason
from (select * from allowed(nearest) limit +$n) as chosen  -- noqa: AM09
inner join items on chosen.item_no = items.item_no
order by chosen.rank;
