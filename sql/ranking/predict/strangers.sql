-- How many of the pairs have a user or an item without any rating.
-- Input:  baselines
-- Output: one row (pairs, user, item), the last two being examples
select
    count(*) as pairs,
    min(case when user_no is null then user_id end) as user,
    min(case when item_no is null then item_id end) as item
from baselines
where user_no is null or item_no is null;
