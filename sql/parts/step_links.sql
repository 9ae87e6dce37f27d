-- For --window, the vias are steps: the places in a user's history. One user's steps are numbered
-- in a row, from the latest, and no window reaches as far as another user's.
-- Input:  log (from event_values.sql)
-- Output: links (source, via, weight)
select
    item_no as source,
    cast(user_no as bigint) * 4294967296 + steps_back as via,
    sqrt(max(value)) as weight
from log
group by item_no, user_no, steps_back
order by via;
