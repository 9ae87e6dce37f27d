-- How many items of a file of titles, or of a catalogue, no one has rated.
-- Input:  the table $listed_items (item_id); ratings
-- Output: one row
with rated as (select distinct item_id from store.ratings)

select
    count(*) as size,
    count(*) filter (where rated.item_id is null) as unrated,
    min(listed.item_id) filter (where rated.item_id is null) as example,
    (select min(any_rated.item_id) from rated as any_rated) as rated_example
from query_table($listed_items) as listed
left join rated on listed.item_id = rated.item_id;
