-- Each pair once, with the time of its latest event as both targets read it.
-- Input:  pairs (seen ones and banned ones)
-- Output: history, as in live/published.sql
select
    user_no,
    item_no,
    strftime(max(rated_at), '%Y-%m-%d %H:%M:%S.%f') as latest_at,
    bool_or(is_barred) as is_barred
from pairs
group by user_no, item_no
order by user_no, item_no;
