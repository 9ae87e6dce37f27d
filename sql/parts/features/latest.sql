-- How often an item is the latest that a user has had: that share of its events, drawn towards the
-- whole shop's by five events, as a logarithm of their ratio.
-- Input:  log
-- Output: feature (item_no, value)
with counted as (
    select item_no, count(*) as events, sum(if(steps_back = 0, 1, 0)) as latest
    from log
    group by item_no
),

overall as (
    select greatest(sum(latest) / sum(events), 0.001) as rate from counted
)

select item_no, ln((latest / rate + 5) / (events + 5)) as value
from counted
cross join overall
order by item_no;
