-- The users whom --min-rating left without a rating.
-- Input:  admitted_rows; the table $pairs (user_id, item_id)
-- Output: one row
select count(distinct incoming.user_id) as users
from admitted_rows as incoming
anti join query_table($pairs) as stored on incoming.user_id = stored.user_id;
