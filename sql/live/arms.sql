-- The totals of each arm of a trial. Everyone who was assigned counts, from their first list on.
-- Input:  assignments, events, items, attributes; $trial_no, $until, $goal (a kind of event, or ''
--         for any), $worth (a column of numbers in the catalogue, or '' to count each unit as 1)
-- Output: arms (arm, users, converted, total_value, total_squares, unpriced)
with goal_events as (
    select
        events.user_id,
        events.time,
        coalesce(events.quantity, 1) as units,
        case when $worth = '' then 1 else cast(attributes.value as double precision) end as price
    from events
    left join items on events.item_id = items.item_id
    left join attributes on items.item_no = attributes.item_no and attributes.name = $worth
    where ($goal = '' or events.event = $goal) and events.time < $until
),

each_user as (
    select
        assignments.arm,
        max(case when units > 0 then 1 else 0 end) as has_converted,
        coalesce(sum(units * price), 0) as value,
        count(units) - count(price) as unpriced
    from assignments
    left join goal_events
        on assignments.user_id = goal_events.user_id and assignments.assigned_at <= goal_events.time
    where assignments.trial_no = $trial_no and assignments.assigned_at < $until
    group by assignments.user_id, assignments.arm
)

select
    arm,
    count(*) as users,
    sum(has_converted) as converted,
    cast(sum(value) as double precision) as total_value,
    cast(sum(value * value) as double precision) as total_squares,
    cast(sum(unpriced) as bigint) as unpriced
from each_user
group by arm;
