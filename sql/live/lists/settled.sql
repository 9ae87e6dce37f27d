-- The ledger of the disputed items, over the published events and the recorded ones together.
-- Nothing stands of an item whose latest rating is below $liked.
-- Input:  history; $user_no, $liked, the list $disputed, and the parameters of unlearned.sql
-- Output: settled (item_no, time, kind, act, is_hit, standing), and `stood`, which is what voted
--         in the publication, or null for a recorded event
-- noqa: disable=ST03
with disputed as (
    select cast(value as integer) as item_no from json_each($disputed)
),

theirs as (
    select item_no, time, event, quantity, rating, basket_id, standing as stood
    from history
    where user_no = $user_no and item_no in (select item_no from disputed)
    union all
    select item_no, time, event, quantity, rating, basket_id, null as stood
    from unlearned()
    where item_no in (select item_no from disputed)
),

rated as (
    select
        theirs.*,
        'me' as user_id,
        item_no as item_id,
        time as rated_at,
        first_value(rating) over (
            partition by item_no
            order by rating is null asc, time desc nulls last, stood asc nulls first
        ) as rating_now,
        first_value(rating) over (
            partition by item_no, stood is null order by rating is null asc, time desc nulls last
        ) as rating_then
    from theirs
),

meant as materialized (
    select * from meanings(rated)
)

select
    item_no,
    time,
    kind,
    act,
    is_hit,
    case when rating_then < $liked then 0 * stood else stood end as stood,
    case when rating_now < $liked then 0 else standing end as standing
from ledger(meant);
