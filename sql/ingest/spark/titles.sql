-- The titles of --titles and --catalogue, and for other items those that came with the events.
-- Input:  loaded, with_events (each with item_id and title)
-- Output: titles (item_id, title)
select
    coalesce(loaded.item_id, with_events.item_id) as item_id,
    coalesce(loaded.title, with_events.title) as title
from loaded
full join with_events on loaded.item_id = with_events.item_id;
