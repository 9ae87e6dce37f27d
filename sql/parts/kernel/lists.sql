-- Keeps each user's N best items. Rules have narrowed the scores before, so lists stay full.
-- Input:  scores; $n
-- Output: lists (user_no, rank, item_no, score)
-- Ties:   go to the smaller id.
select
    user_no,
    cast(row_number() over (
        partition by user_no order by significant(score) desc, item_no asc
    ) as integer) as rank,
    item_no,
    score
from scores
qualify rank <= $n;
