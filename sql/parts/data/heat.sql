-- How much has happened to each item of late: an event counts half for each $half_life days of age.
-- Age runs from the latest event, never from today, so results repeat tomorrow.
-- Input:  log (from event_values.sql); $half_life
-- Output: heat (item_no, events, score). `trending` ranks by score, which weighs events by value.
with timed as (
    select item_no, value, epoch_us(rated_at) / 86400e6 / $half_life as moment
    from log
    where rated_at is not null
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
