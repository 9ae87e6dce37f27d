-- How much has happened to each item of late: an event counts half for each $half_life days of age.
-- Age runs from the latest event, never from today, so results repeat tomorrow.
-- A few events dated far after all others are taken for mistakes, and left out.
-- Input:  log (from event_values.sql), period (its time_range.sql); $half_life
-- Output: heat (item_no, events, score). `trending` ranks by score, which weighs events by value.
with overdue as (
    select count(case when log.rated_at > period.usual_until then 1 end) as size, count(*) as events
    from log
    cross join period
),

timed as (
    select log.item_no, log.value, epoch_us(log.rated_at) / 86400e6 / $half_life as moment
    from log
    cross join period
    cross join overdue
    where
        log.rated_at is not null
        and (
            log.rated_at <= period.usual_until or overdue.size > greatest(3, overdue.events / 100)
        )
),

latest as (
    select item_no, max(moment) as moment, max(max(moment)) over () as present
    from timed
    group by item_no
)

-- Each sum runs from its item's own latest event, and so keeps its digits however old that is.
select
    timed.item_no,
    exact_sum(power(2, timed.moment - latest.moment))
    * power(2, latest.moment - latest.present) as events,
    exact_sum(timed.value * power(2, timed.moment - latest.moment))
    * power(2, latest.moment - latest.present) as score
from timed
inner join latest on timed.item_no = latest.item_no
group by timed.item_no, latest.moment, latest.present;
