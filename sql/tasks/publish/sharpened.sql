-- Makes the votes of `next` like a ranker's: steeper by a $power, with a sum of 1 for each voter.
-- Input:  votes (all above 0); $power
-- Output: votes
with steep as materialized (
    select * replace (raised(vote, $power) as vote) from votes
),

totals as (
    select voter_item_no, exact_sum(vote) as total from steep
    group by voter_item_no
)

select steep.* replace (steep.vote / totals.total as vote)
from steep
inner join totals on steep.voter_item_no = totals.voter_item_no
where totals.total > 0;
