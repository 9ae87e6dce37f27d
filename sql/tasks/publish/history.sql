-- The events that the live ledger needs. Of those that nothing can undo, a kind's latest will do.
-- Input:  ledger, occasions, users, items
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
),

turns as (
    select
        *,
        row_number() over (
            partition by user_no, item_no order by rated_at desc nulls last, position desc
        ) as turn
    from needed
),

counted as (
    select users.number as user_no, items.number as item_no, count(*) as times
    from occasions
    inner join users on occasions.user_id = users.id
    inner join items on occasions.item_id = items.id
    where occasions.is_hit
    group by users.number, items.number
)

select
    turns.user_no,
    turns.item_no,
    turns.turn,
    strftime(turns.rated_at, '%Y-%m-%d %H:%M:%S.%f') as time,
    replace(turns.event, chr(0), '') as event,
    turns.quantity,
    turns.rating,
    replace(turns.basket_id, chr(0), '') as basket_id,
    turns.meaning,
    cast(turns.standing as double) as standing,
    turns.bars,
    case when turns.turn = 1 then coalesce(counted.times, 0) end as times
from turns
left join counted on turns.user_no = counted.user_no and turns.item_no = counted.item_no
order by turns.user_no, turns.item_no, turns.turn;
