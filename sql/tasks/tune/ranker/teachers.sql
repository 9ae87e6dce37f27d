-- How much the examples have to teach.
-- Input:  examples
-- Output: one row: the users, and the sum of their hits' weights
select count(distinct user_no) as users, coalesce(sum(weight), 0) as weight
from examples
where weight > 0;
