-- The rows that each user's second hop will make, to cut batches by.
-- Input:  cf.leaders; $k
-- Output: cf.hop_loads (node, cost)
create or replace table cf.hop_loads as
select
    user_no as node,
    -- Only the few terms that land on a leader are kept, so a batch can be larger than usual.
    count(*) * $k // 4 as cost
from cf.leaders
group by user_no;
