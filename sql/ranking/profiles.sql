-- Each item's words and attributes as a vector of length 1. One weighs ln(items / items with it).
-- Input:  attributes
-- Output: profiles (item_no, via, weight)
with described as (
    select count(distinct item_no) as items from attributes
),

weighed as (
    select
        attributes.item_no,
        dense_rank() over (order by attributes.attribute) as via,
        count(*) over (partition by attributes.attribute) as holders,
        described.items
    from attributes
    cross join described
),

lengths as (
    select item_no, sqrt(exact_sum(power(ln(items / holders), 2))) as size
    from weighed
    group by item_no
)

-- What one item alone has adds to its length, but can never be shared.
select weighed.item_no, weighed.via, ln(weighed.items / weighed.holders) / lengths.size as weight
from weighed
inner join lengths on weighed.item_no = lengths.item_no
where weighed.holders > 1 and weighed.holders < weighed.items
order by weighed.item_no;
