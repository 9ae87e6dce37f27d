-- The totals of each arm of a trial. Everyone who was assigned counts, from their first list on.
-- Input:  assignments, events, publication, items, attributes, standing_events; $trial_no, $until,
--         $goal (a kind of event, or '' for the usual goal), $worth (a column of numbers in the
--         catalogue, or '' to count each unit of the goal as 1)
-- Output: arms (arm, users, converted, valued, total_value, total_squares, unpriced, has_sales)
with watched as (
    select user_id, arm, assigned_at as since from assignments
    where trial_no = $trial_no and assigned_at < $until
),

recorded as (  -- noqa: ST03
    select events.user_id, item_id, time, event, quantity, basket_id, '' as placement
    from watched
    inner join events on watched.user_id = events.user_id
    where events.time >= watched.since and events.time < $until
),

deeds as (
    select * from standing_events
),

shop as (
    select
        (select has_sales from publication)
        or count(case when meaning = 'sale' then 1 end) > 0 as has_sales,
        count(case when kind = lower($goal) and meaning not in ('sale', 'choice') then 1 end) > 0
            as is_goal_worthless
    from deeds
),

-- The usual goal is a sale wherever there are sales. What was undone in full reaches no goal.
judged as (
    select
        deeds.*,
        shop.is_goal_worthless,
        (standing > 0 or (meaning = 'refusal' and $goal <> ''))
        and case
            when $goal = '' then meaning = 'sale' or not shop.has_sales
            else kind = lower($goal)
        end as is_goal
    from deeds
    cross join shop
),

-- A look is never money. Where it is the goal, the money is that of the sales.
priced as (
    select
        judged.user_id,
        judged.is_goal,
        case
            when $worth = '' then case when is_goal then standing end
            when meaning in ('sale', 'choice') and is_goal then standing
            when meaning = 'sale' and is_goal_worthless then standing
        end as units,
        case when $worth = '' then 1 else cast(attributes.value as double precision) end as price
    from judged
    left join items on judged.item_id = items.item_id
    left join attributes on items.item_no = attributes.item_no and attributes.name = $worth
),

totals as (
    select
        user_id,
        max(case when is_goal then 1 else 0 end) as has_converted,
        sum(units * price) as value,
        count(units) - count(units * price) as unpriced
    from priced
    group by user_id
)

select
    watched.arm,
    count(*) as users,
    count(case when has_converted = 1 then 1 end) as converted,
    count(case when value <> 0 then 1 end) as valued,
    cast(coalesce(sum(value), 0) as double precision) as total_value,
    cast(coalesce(sum(value * value), 0) as double precision) as total_squares,
    cast(coalesce(sum(unpriced), 0) as bigint) as unpriced,
    (select has_sales from shop) as has_sales
from watched
left join totals on watched.user_id = totals.user_id
group by watched.arm;
