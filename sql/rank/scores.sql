-- Adds up each user's terms by item, and removes the items that the user has seen.
-- Input:  terms, cf.sets; the batch $first to $last; $include_seen, $novelty, $nodes
-- Output: scores (user_no, item_no, score)
create or replace temp view scores as
with totals as (
    select
        user_no,
        -- Changes no value. It tells DuckDB the range, so that dense data is summed in an array.
        item_no % cast($nodes as uinteger) as candidate,
        sum(term) as total
    from terms
    group by user_no, candidate
),

seen as (
    select
        node,
        unnest(members) as item_no
    from cf.sets
    where node between $first and $last and not $include_seen
),

boosts as (
    select
        node,
        power(degree, -$novelty) as boost
    from cf.sets
    where side = 'item' and $novelty <> 0
)

select
    totals.user_no,
    totals.candidate as item_no,
    case when $novelty = 0 then totals.total else totals.total * boosts.boost end as score
from totals
anti join seen on totals.user_no = seen.node and totals.candidate = seen.item_no
left join boosts on totals.candidate = boosts.node;
