-- For --core: what members did with members. A guest's events go with their item.
-- Input:  entries (pairs or events), members
-- Output: entries
with of_items as (
    select entries.* from entries
    semi join members on entries.item_id = members.item_id
)

select of_items.*
from of_items
left join members on of_items.user_id = members.user_id
where of_items.user_id is null or members.user_id is not null;
