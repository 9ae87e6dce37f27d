-- How many users a basket has. An order has one; a number that counts each user's orders has many.
-- Input:  the table $rows, with the columns of parsed.sql and position
-- Output: one row
select avg(users) as users
from (
    select count(distinct user_id) as users
    from query_table($rows)
    where fault is null and basket_id is not null
    group by basket_id
) as baskets;
