-- The same cost for every row.
-- Input:  entries; its column $owner; $cost
-- Output: costs (number, cost)
select $owner as number, count(*) * $cost as cost
from entries
group by $owner;
