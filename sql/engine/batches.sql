-- Cuts a step into runs of consecutive numbers that each make about $size rows.
-- Input:  costs; $size, $candidates (the most results that one source or user can have)
-- Output: one row a batch (first, last)
with running as (
    select
        number,
        -- However many rows are made, they add up to one a candidate at most.
        floor(sum(least(sum(cost), 3 * $candidates)) over (order by number) / $size) as batch
    from costs
    group by number
)

select min(number) as first, max(number) as last
from running
group by batch
order by batch;
