-- A customer's latest events, published or recorded, with one row for each item and meaning.
-- Input:  users, history, items, events; $user_id
-- Output: history (item_id, kind, meaning, time), the latest first. A row without a kind has null.
with recorded as (  -- noqa: ST03
    select item_id, time, event, quantity, basket_id from events
    where user_id = $user_id
    order by time desc
    limit 2000
),

both_sources as (
    select item_id, event, meaning, time from meanings(recorded)
    where meaning <> 'impression'
    union all
    select items.item_id, history.event, history.meaning, history.time
    from users
    inner join history on users.user_no = history.user_no
    inner join items on history.item_no = items.item_no
    where users.user_id = $user_id
)

select item_id, event as kind, meaning, max(time) as time
from both_sources
group by item_id, event, meaning
order by max(time) desc nulls last, item_id asc, meaning desc
limit 100;
