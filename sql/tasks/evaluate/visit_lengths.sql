-- How long visits are, and how many events visit_cases.sql would copy into their histories.
-- Input:  events; $max_steps
-- Output: one row (most_steps, most_events, history_events). A step is all events of one time.
with steps as (
    select
        user_id,
        count(*) as events,
        row_number() over (partition by user_id order by rated_at) as step,
        count(*) over (partition by user_id) as steps,
        sum(count(*)) over (partition by user_id) as visit_events
    from events
    where user_id is not null
    group by user_id, rated_at
)

select
    coalesce(max(steps), 0) as most_steps,
    coalesce(max(visit_events), 0) as most_events,
    coalesce(sum(events * greatest(least(steps, $max_steps) - step, 0)), 0) as history_events
from steps;
