-- The held-out pairs that count as hits: those that would vote. Dislikes and returns do not.
-- Input:  history (of the held-out events), users, items
-- Output: pairs (user_id, item_id)
select
    users.id as user_id,
    items.id as item_id
from history
inner join users on history.user_no = users.number
inner join items on history.item_no = items.number;
