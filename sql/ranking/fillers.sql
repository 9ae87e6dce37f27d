-- For --fallback: a short list in its order, then the baseline's other items in theirs.
-- Input:  lists (the short ones), scores (of the baseline)
-- Output: scores (user_no, item_no, score), where the score only gives that order
select user_no, item_no, 1 / rank as score
from lists
union all
select
    scores.user_no,
    scores.item_no,
    -cast(row_number() over (
        partition by scores.user_no order by significant(scores.score) desc, scores.item_no asc
    ) as double) as score
from scores
anti join lists on scores.user_no = lists.user_no and scores.item_no = lists.item_no;
