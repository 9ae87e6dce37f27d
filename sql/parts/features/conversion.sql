-- The share of an item's users who bought it, drawn towards the whole shop's by five users, as the
-- logarithm of their ratio.
-- Input:  counts (buyers.sql)
-- Output: feature (item_no, value)
with overall as (
    select greatest(sum(buyers) / sum(users), 0.001) as rate from counts
)

select item_no, ln((buyers / rate + 5) / (users + 5)) as value
from counts
cross join overall
order by item_no;
