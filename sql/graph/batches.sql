-- Cuts a step into runs of consecutive nodes that each make about $size rows.
-- Input:  the table named by $work, with columns node and cost
-- Output: one row a batch
with running as (
    select
        node,
        -- However many rows a node makes, they add up to one a candidate at most.
        sum(least(sum(cost), 3 * $candidates)) over (order by node) // $size as batch
    from query_table($work)
    group by node
)

select
    min(node) as first_node,
    max(node) as last_node
from running
group by batch
order by batch;
