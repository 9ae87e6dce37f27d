-- The user or item that has most of the rows, if any: it may stand for none.
-- Input:  parsed; $good (the number of good rows)
-- Output: a row for each such id
-- sqlfluff:dialect:sparksql
select id
from parsed
    lateral view posexplode(array(user_id, item_id)) as side, id
where fault is null
group by side, id
having 2 * count(*) > $good;
