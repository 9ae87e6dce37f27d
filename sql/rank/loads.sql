-- Starts a round of lists. cf.loads says how many rows each user will make, to cut batches by.
-- Input:  cf.served, cf.sets; $n
-- Output: cf.loads (node, side, cost, grid), and an empty cf.lists
create or replace table cf.loads as
select
    served.node,
    'seen' as side,
    cast($n + coalesce(sets.degree, 0) as bigint) as cost,
    cast(null as double) as grid
from cf.served as served
left join cf.sets as sets on served.node = sets.node;

create or replace table cf.lists (
    user_no uinteger, rank integer, item_no uinteger, score double, fallback boolean
);
