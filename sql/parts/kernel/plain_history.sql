-- The history under the default options, where no event need be read: every tie weighs 1.
-- Input:  pairs
-- Output: history (user_no, item_no, weight)
select user_no, item_no, cast(1 as double) as weight
from pairs;
