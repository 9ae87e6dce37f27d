-- A fixed sample of the tested users, which costs about $size to serve whatever the data's size.
-- A user costs the pairs of their history, and ten more for the candidates that anyone has.
-- Input:  test, earlier (the pairs of their histories); $size
-- Output: test
with users as materialized (
    select distinct user_id from test
),

costs as (
    select 10 as cost from users
    union all
    select 1 as cost from earlier
    semi join users on earlier.user_id = users.user_id
),

overall as (
    select sum(cost) as cost from costs
)

select test.*
from test
cross join overall
where draw(test.user_id) / 4294967296 * overall.cost < $size;
