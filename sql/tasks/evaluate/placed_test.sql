-- The test pairs, with what decides their segments.
-- Input:  test, earlier (the pairs of the users' histories), stock
-- Output: test (user_id, item_id, history, tier), where history counts the user's earlier items
with lengths as (
    select
        user_id,
        count(distinct item_id) as size
    from earlier
    group by user_id
)

select
    test.user_id,
    test.item_id,
    coalesce(lengths.size, 0) as history,
    stock.tier
from test
inner join stock on test.item_id = stock.item_id
left join lengths on test.user_id = lengths.user_id;
