-- The present, from which ages are measured: the time of the latest event, so that results repeat
-- tomorrow. A mistaken date must not set it, so two sorts of event are passed over: those of a few
-- people beyond the usual period, and one person's that follow everyone else's after a long gap.
-- A gap is long if it exceeds twice the longest one of the last 30 active days, and also 120 days
-- divided by the number of people, since a few people leave long gaps by chance.
-- Input:  moments (person, rated_at), period (their time_range.sql)
-- Output: one row (present), which is null without times
with daily as materialized (
    select person, max(rated_at) as moment, bool_or(rated_at > usual_until) as is_overdue
    from moments
    cross join period
    where rated_at is not null
    group by person, cast(rated_at as date)
),

overdue as (
    select
        count(distinct case when is_overdue then person end)
        > greatest(3, count(distinct person) / 100) as is_believed
    from daily
),

believed as (
    select person, moment, epoch_us(moment) / 86400e6 as day
    from daily
    cross join overdue
    where is_believed or not is_overdue
),

each_person as (
    select max(day) as last_day from believed
    group by person
),

runner_up as (
    select max(case when place = 2 then last_day end) as day, count(*) as people
    from (
        select last_day, row_number() over (order by last_day desc) as place from each_person
    ) as placed
),

dates as (
    select distinct floor(believed.day) as whole_day
    from believed
    cross join runner_up
    where believed.day <= runner_up.day
),

active_days as (
    select
        whole_day - lag(whole_day) over (order by whole_day) as gap,
        row_number() over (order by whole_day desc) as place
    from dates
),

patience as (
    select 2 * coalesce(max(gap), 1) as days from active_days
    where place <= 30
)

select max(believed.moment) as present
from believed
cross join runner_up
cross join patience
where
    runner_up.day is null
    or believed.day <= runner_up.day + greatest(patience.days, 120 / runner_up.people);
