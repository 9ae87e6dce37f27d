-- The model's items under their own numbers, and after them the catalogue's other items.
-- Input:  known (number, id), listed (item_id)
-- Output: items (number, id)
select number, id from known
union all
select
    cast((select max(number) from known) + row_number() over (order by item_id) as integer)
        as number,
    item_id as id
from listed
anti join known as same on listed.item_id = same.id;
