-- The held-out pairs that count as hits under weights. A low rating does not.
-- Input:  log (the held-out events, from event_values.sql), users, items
-- Output: pairs (user_id, item_id)
select
    users.id as user_id,
    items.id as item_id
from log
inner join users on log.user_no = users.number
inner join items on log.item_no = items.number
where log.is_hit;
