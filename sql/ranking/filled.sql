-- The lists with what the fallback has added. Those rows score 0, as the model would have it.
-- Input:  lists, refilled (the short ones, ranked again from fillers.sql)
-- Output: lists (user_no, rank, item_no, score, fallback)
select lists.user_no, lists.rank, lists.item_no, lists.score, false as fallback
from lists
anti join refilled on lists.user_no = refilled.user_no
union all
select
    refilled.user_no,
    refilled.rank,
    refilled.item_no,
    coalesce(lists.score, 0) as score,
    lists.item_no is null as fallback
from lists
right join refilled on lists.user_no = refilled.user_no and lists.item_no = refilled.item_no;
