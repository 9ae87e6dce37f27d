-- How much the training data holds. A step is one distinct time of one user.
-- Input:  occasions
-- Output: one row (users, steps, events)
select count(distinct user_id) as users, count(*) as steps, coalesce(sum(events), 0) as events
from (
    select user_id, count(*) as events from occasions
    where user_id is not null
    group by user_id, rated_at
) as each_step;
