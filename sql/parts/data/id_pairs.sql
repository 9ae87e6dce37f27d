-- Who has what, by id. A pair may repeat. Rows without both ids, such as a guest's, are left out.
-- Input:  entries (the ratings, or events)
-- Output: pairs (user_id, item_id)
select cast(user_id as varchar) as user_id, cast(item_id as varchar) as item_id
from entries
where user_id is not null and item_id is not null;
