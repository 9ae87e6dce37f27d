-- How many of the served users have fewer than N items.
-- Input:  cf.served, cf.lists; $n
-- Output: one number
select count(*) as users
from cf.served as served
anti join cf.lists as lists on served.node = lists.user_no and lists.rank = $n;
