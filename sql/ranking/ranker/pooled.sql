-- The blend of the shortlists, times the trend. Its best items are the ranker's candidates.
-- Input:  weighed (of all parts), factors
-- Output: scores (user_no, item_no, score)
with summed as (
    select user_no, item_no, sum(score) as score
    from weighed
    group by user_no, item_no
)

select summed.user_no, summed.item_no, summed.score * factors.factor as score
from summed
inner join factors on summed.item_no = factors.item_no;
