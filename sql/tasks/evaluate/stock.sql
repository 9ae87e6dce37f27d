-- Every item that is known, with its standing in training. Tier 1 is the most popular 5% of the
-- trained items, 2 the next 15%, 3 the long tail, and 4 what no one has had in training.
-- Input:  items, counts (both of the training side), others (the held-out and catalogued items)
-- Output: stock (item_id, size, tier)
-- Ties:   equally popular items share the less popular tier.
with trained as (
    select
        items.id as item_id,
        counts.size,
        count(*) over (order by counts.size desc) as as_popular,
        count(*) over () as total
    from items
    inner join counts on items.number = counts.source
)

select
    item_id,
    size,
    case when 20 * as_popular <= total then 1 when 5 * as_popular <= total then 2 else 3 end as tier
from trained
union all
select distinct
    others.item_id,
    0 as size,
    4 as tier
from others
anti join items on others.item_id = items.id;
