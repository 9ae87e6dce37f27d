-- What `search` shows.
-- Input:  matches
-- Output: answer (item_id, title, ratings), best first
create or replace temp view answer as
select
    id as item_id,
    title,
    ratings
from matches;
