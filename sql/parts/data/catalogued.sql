-- The catalogue's items in the shape of pairs, so that one that no one has rated gets a number too.
-- Input:  catalogue
-- Output: pairs (user_id, item_id), without users
select cast(null as varchar) as user_id, cast(item_id as varchar) as item_id
from catalogue;
