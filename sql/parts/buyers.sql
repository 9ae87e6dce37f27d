-- How many users have bought or chosen each item, and how many have had to do with it at all.
-- Input:  log
-- Output: counts (item_no, buyers, users)
select item_no, count(case when is_hit then 1 end) as buyers, count(*) as users
from (
    select item_no, bool_or(is_hit) as is_hit from log
    group by user_no, item_no
) as pairs
where item_no is not null
group by item_no;
