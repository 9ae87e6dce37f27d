-- A fixed sample of the tested users, which costs about $size to serve whatever the data's size.
-- A user costs the pairs of their history, and ten more for the candidates that anyone has.
-- A ranker learns from hits, so the sample may cost up to five times as much to hold $hits of them.
-- Input:  test, earlier (the pairs of their histories); $size, $hits
-- Output: test
with users as materialized (
    select user_id, count(*) as hits from test
    group by user_id
),

costs as (
    select 10 as cost, hits from users
    union all
    select 1 as cost, 0 as hits from earlier
    semi join users on earlier.user_id = users.user_id
),

overall as (
    select least(greatest($size / sum(cost), $hits / sum(hits)), 5 * $size / sum(cost)) as share
    from costs
)

select test.*
from test
cross join overall
where draw(test.user_id) / 4294967296 < overall.share;
