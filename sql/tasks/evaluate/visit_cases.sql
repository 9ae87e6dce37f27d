-- Each step of a held-out visit, but its first, is a case to predict from the steps before it.
-- Input:  events (of the users who start after the cut-off); $max_steps
-- Output: events, where user_id names the case, with the column is_test
with stepped as (
    select
        *,
        dense_rank() over (partition by user_id order by rated_at) as step
    from events
    where user_id is not null
),

cases as (
    select distinct
        user_id,
        step
    from stepped
    where step between 2 and $max_steps
)

select
    concat(cases.user_id, '@', cases.step) as user_id,
    stepped.item_id,
    stepped.rating,
    stepped.rated_at,
    stepped.basket_id,
    stepped.event,
    stepped.quantity,
    stepped.position,
    stepped.step = cases.step as is_test
from stepped
inner join cases on stepped.user_id = cases.user_id and stepped.step <= cases.step;
