-- The first $n items of each list.
-- Input:  lists; $n
-- Output: lists (user_no, item_no)
select
    user_no,
    item_no
from lists
where rank <= $n;
