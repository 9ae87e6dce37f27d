-- How many users have each item, and the sum of their ties to it, by which `popular` ranks.
-- Input:  history (of everyone)
-- Output: popularity (item_no, users, score)
select item_no, count(*) as users, exact_sum(weight) as score
from history
group by item_no
order by item_no;
