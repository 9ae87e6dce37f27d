-- For --boost: the type of its values, and an item whose factor cannot multiply a score.
-- Input:  catalogue; $boost
-- Output: one row (type, item_id)
select
    max(typeof($boost)) as type,
    min(case when not try_cast($boost as double) between 0 and 1e12 then item_id end) as item_id
from catalogue;
