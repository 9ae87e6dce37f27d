-- The events that the live ledger needs. Of those that nothing can undo, a kind's latest will do.
-- Input:  ledger, users, items
-- Output: history, as in live/published.sql
with numbered as (
    select
        users.number as user_no,
        items.number as item_no,
        ledger.* exclude (user_id, item_id),
        ledger.meaning in ('look', 'choice')
        and ledger.act not in ('buy', 'like', 'favourite', 'cart') as is_final
    from ledger
    inner join users on ledger.user_id = users.id
    inner join items on ledger.item_id = items.id
    where ledger.meaning <> 'impression'
),

needed as (
    select * from numbered
    where not is_final
    union all
    select * from numbered
    where is_final
    qualify row_number() over (
        partition by user_no, item_no, kind, rating is null
        order by rated_at desc nulls last, position desc
    ) = 1
)

select
    user_no,
    item_no,
    row_number() over (
        partition by user_no, item_no order by rated_at desc nulls last, position desc
    ) as turn,
    strftime(rated_at, '%Y-%m-%d %H:%M:%S.%f') as time,
    replace(event, chr(0), '') as event,
    quantity,
    rating,
    replace(basket_id, chr(0), '') as basket_id,
    meaning,
    cast(standing as double) as standing,
    bars
from needed
order by user_no, item_no, turn;
