-- Who has seen what, as numbers.
-- Input:  named (user_id, item_id), users, items
-- Output: pairs (user_no, item_no), distinct, and in order so that a scan can skip to a user
select distinct users.number as user_no, items.number as item_no
from named
inner join users on named.user_id = users.id
inner join items on named.item_id = items.id
order by user_no;
