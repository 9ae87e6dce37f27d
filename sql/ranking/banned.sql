-- For --exclude-pairs: what is ruled out for one list alone, as numbers.
-- Input:  pairs (user_id, item_id), owners (of the lists), numbers (of what the lists hold)
-- Output: banned (owner, number)
select distinct owners.number as owner, numbers.number
from pairs
inner join owners on pairs.user_id = owners.id
inner join numbers on pairs.item_id = numbers.id
order by owner;
