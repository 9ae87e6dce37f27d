-- Adds up each user's terms by item, and removes the items that the user has seen.
-- Input:  terms, cf.sets, cf.served; the batch $first to $last; $include_seen, $novelty, $nodes
-- Output: scores (user_no, item_no, score)
create or replace temp view scores as
with votes as (
    select
        user_no,
        item_no,
        term
    from terms
    union all
    -- A veto costs one row a seen item; an anti join would cost one look-up a candidate.
    select
        sets.node as user_no,
        unnest(sets.members) as item_no,
        cast('-infinity' as double) as term
    from cf.sets as sets
    semi join cf.served as served on sets.node = served.node
    where sets.node between $first and $last and not $include_seen
),

totals as (
    select
        user_no,
        -- Changes no value. It tells DuckDB the range, so that dense data is summed in an array.
        item_no % cast($nodes as uinteger) as candidate,
        sum(term) as total
    from votes
    group by user_no, candidate
    having sum(term) >= 0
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
left join boosts on totals.candidate = boosts.node;
