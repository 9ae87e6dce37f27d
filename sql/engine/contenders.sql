-- Drops what cannot reach a top K, since finding the K-th value is far cheaper than a sort. Outside
-- batches this step is left out.
-- Input:  entries; its columns $owner and $value; $k
-- Output: entries, with all that tie with the K-th
with candidates as materialized (
    select * from entries
),

floors as (
    select $owner as owner, list_min(max($value, $k)) as lowest
    from candidates
    group by $owner
),

-- The offset keeps the comparison out of the join, which can then use an array.
compared as (
    select candidates.*, floors.lowest - 1e-10 * abs(floors.lowest) as lowest
    from candidates
    inner join floors on candidates.$owner = floors.owner
    offset 0 -- noqa: AM09
)

select * exclude (lowest) from compared
where $value >= lowest;
