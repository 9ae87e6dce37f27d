-- The users whose list has fewer than N items.
-- Input:  served, lists; $n
-- Output: served (number, id)
select served.*
from served
anti join lists on served.number = lists.user_no and lists.rank = $n;
