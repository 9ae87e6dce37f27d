-- Every event that the database has of its users, by number.
-- Input:  events, users, items; $include_seen
-- Output: pairs (user_no, item_no, rated_at, is_barred)
select
    users.number as user_no,
    items.number as item_no,
    events.rated_at,
    not $include_seen as is_barred
from events
inner join users on events.user_id = users.id
inner join items on events.item_id = items.id;
