-- The lists with what the fallback has added. Those rows score 0, as the model would have it.
-- Input:  lists, refilled (the short ones, ranked again from fillers.sql)
-- Output: lists, with the column fallback. In an added row, any further column of lists is null.
select lists.*, false as fallback
from lists
anti join refilled on lists.user_no = refilled.user_no
union all
select
    lists.* replace (
        refilled.user_no as user_no,
        refilled.rank as rank,
        refilled.item_no as item_no,
        coalesce(lists.score, 0) as score
    ),
    lists.item_no is null as fallback
from lists
right join refilled on lists.user_no = refilled.user_no and lists.item_no = refilled.item_no;
