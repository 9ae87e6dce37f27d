-- Adds up each user's votes by item.
-- Input:  votes; $highest (item number)
-- Output: scores (user_no, item_no, score)
with summed as (
    select user_no, up_to(item_no, $highest) as candidate, sum(vote) as score
    from votes
    group by user_no, candidate
)

select user_no, cast(candidate as integer) as item_no, score
from summed;
