-- What can be served of another tool's lists. Later items move up; an unknown one keeps its place.
-- Input:  entries (from outside_entries.sql)
-- Output: scores (user_no, item_no, score), where the score only gives the order
select
    user_no,
    item_no,
    1 / place as score
from entries
where user_no is not null and not is_repeat and not is_seen;
