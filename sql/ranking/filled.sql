-- The lists with what the fallback has added. Those rows score 0, as the model would have it.
-- Input:  lists, refilled (the short ones, ranked again from fillers.sql)
-- Output: lists (user_no, rank, item_no, score, fallback)
select user_no, rank, item_no, score, false as fallback
from lists
union all
select user_no, rank, item_no, cast(0 as double) as score, true as fallback
from refilled
where score < 0;
