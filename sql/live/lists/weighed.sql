-- The result of voters.sql as a table again.
-- Input:  $voters
-- Output: voters (voter_item_no, weight)
select cast(key as integer) as voter_item_no, cast(value as double precision) as weight
from json_each($voters);
