-- What some users did, with the units that stand after returns. A site may leave its sales or its
-- returns to the nightly export: where a user has recorded none for an item, the published count.
-- Input:  recorded (events, with their placement), watched (user_id, since), users, history,
--         items; $until
-- Output: standing_events (user_id, item_id, time, placement, kind, meaning, standing)
with both_sources as (  -- noqa: ST03
    select user_id, item_id, time, event, quantity, basket_id, placement, 1 as is_recorded
    from recorded
    union all
    select
        users.user_id,
        items.item_id,
        history.time,
        history.event,
        history.quantity,
        history.basket_id,
        null as placement,
        0 as is_recorded
    from watched
    inner join users on watched.user_id = users.user_id
    inner join history on users.user_no = history.user_no
    inner join items on history.item_no = items.item_no
    where
        history.meaning in ('sale', 'undo')
        and history.time >= watched.since and history.time < $until
),

-- An account is one act on one item, so a later dislike takes no sale back.
accounts as (
    select
        meant.*,
        time as rated_at,
        max(case when meaning = 'undo' then 1 else 0 end) over account as has_undo,
        max(case when meaning = 'undo' then is_recorded else 0 end) over account as records_undo,
        max(case when meaning = 'undo' then 0 else is_recorded end) over account as records_act
    from meanings(both_sources) as meant
    window account as (partition by user_id, item_id, act)
),

counted as (
    select * from accounts
    where is_recorded = 1 or 0 = case when meaning = 'undo' then records_undo else records_act end
),

disputed as (  -- noqa: ST03
    select * from counted
    where has_undo = 1 and meaning not in ('refusal', 'impression')
)

select user_id, item_id, time, placement, kind, meaning, standing
from ledger(disputed)
union all
select user_id, item_id, time, placement, kind, meaning, units as standing
from counted
where has_undo = 0 or meaning in ('refusal', 'impression');
