-- The range of the events' times, and the events that lie far from the rest. The usual period
-- has the middle 80% of the events, and goes on in both directions until a gap that is longer
-- than a year and longer than that middle part.
-- Input:  events (only rated_at)
-- Output: one row: earliest, latest; usual_from, usual_until (the times of that period's first
--         and last events); far_off (how many lie outside it). All are null without times
with days as (
    select
        cast(rated_at as date) as day,
        count(*) as size,
        min(rated_at) as earliest,
        max(rated_at) as latest
    from events
    where rated_at is not null
    group by day
),

placed as (
    select
        *,
        date_diff('day', lag(day) over (order by day), day) as gap,
        sum(size) over (order by day) > 0.1 * sum(size) over ()
        and sum(size) over (order by day desc) > 0.1 * sum(size) over () as is_middle
    from days
),

middle as (
    select greatest(365, date_diff('day', min(day), max(day))) as longest_gap from placed
    where is_middle
),

periods as (
    select
        placed.*,
        sum(case when gap > longest_gap then 1 else 0 end) over (order by day) as period
    from placed
    cross join middle
),

judged as (
    select
        *,
        bool_or(is_middle) over (partition by period) as is_usual
    from periods
)

select
    min(earliest) as earliest,
    max(latest) as latest,
    min(earliest) filter (where is_usual) as usual_from,
    max(latest) filter (where is_usual) as usual_until,
    cast(sum(case when is_usual then 0 else size end) as bigint) as far_off
from judged;
