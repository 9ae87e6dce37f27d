-- How many terms ItemCF will add up for each user, and a grid of at least twice any sum of them.
-- Input:  cf.served, cf.sets, cf.neighbours; $k, $power
-- Output: rows of cf.loads
insert into cf.loads
with history as (
    select
        sets.node,
        unnest(sets.members) as item_no
    from cf.sets as sets
    semi join cf.served as served on sets.node = served.node
),

offers as (
    select
        node,
        least(array_length(nearest), $k) as size,
        power(nearest[1].similarity, $power) as largest
    from cf.neighbours
)

select
    history.node,
    'item' as side,
    sum(offers.size) as cost,
    2 * count(*) * max(offers.largest) as grid
from history
inner join offers on history.item_no = offers.node
group by history.node;
