-- Cuts a step into runs of consecutive numbers that each make about $size rows.
-- DuckDB adds up the rows of $span consecutive numbers in an array, which takes the same room
-- however many rows there are. So such a block is never split, and a full one is a batch by itself.
-- Input:  costs; $size, $span, $candidates (the most results that one source or user can have)
-- Output: one row a batch (first, last)
with blocks as (
    select
        min(number) as first,
        max(number) as last,
        -- However many rows are made, they add up to one a candidate at most.
        least(cast(ceil(sum(cost)) as bigint), count(distinct number) * $candidates * 3, $size)
            as room
    from costs
    group by number // $span
),

running as (
    select *, sum(room) over (order by first) // $size as run
    from blocks
)

select min(first) as first, max(last) as last
from running
group by run, room = $size
order by first;
