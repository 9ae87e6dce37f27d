-- The ranker's scores: a softmax over each user's candidates, so they are positive and add up to 1.
-- Input:  margins
-- Output: scores (user_no, item_no, score)
with topped as (
    select user_no, item_no, margin, max(margin) over (partition by user_no) as best from margins
)

select
    user_no,
    item_no,
    exp(greatest(margin - best, -200))
    / sum(odds_of(margin, best)) over (partition by user_no) as score
from topped;
