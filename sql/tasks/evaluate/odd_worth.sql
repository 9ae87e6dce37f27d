-- An example of a value that --worth cannot use.
-- Input:  worths
-- Output: one row (item_id, given), or none
select
    item_id,
    given
from worths
where worth is null
order by item_id
limit 1;
