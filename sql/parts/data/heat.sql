-- How many people have had each item of late: a person counts half for each $half_life days since
-- their latest event on it. Events beyond the clock are mistakes, and left out.
-- Input:  log (from event_values.sql), clock; $half_life, $adds_up (whether a person's events add
--         up in the score, as under --weight count)
-- Output: heat (item_no, people, events, score, this_week, is_recent). `trending` ranks by score,
--         which weighs people by value. `events` counts repeats too, and this_week the people of
--         the last 7 days. An item is recent for a half-life, and for at least those days.
with timed as (
    select
        log.user_no,
        log.item_no,
        log.value,
        epoch_us(log.rated_at) / 86400e6 / $half_life as moment,
        epoch_us(clock.present) / 86400e6 / $half_life as present
    from log
    cross join clock
    where log.rated_at <= clock.present
),

latest as (
    select item_no, max(moment) as moment, max(present) as present
    from timed
    group by item_no
),

-- Each sum runs from its item's own latest event, and so keeps its digits however old that is.
each_person as (
    select
        timed.item_no,
        max(power(2, timed.moment - latest.moment)) as once,
        sum(cast(power(2, timed.moment - latest.moment) as decimal(38, 18))) as every_time,
        case
            when $adds_up
                then sum(cast(value * power(2, timed.moment - latest.moment) as decimal(38, 18)))
            else cast(max(value * power(2, timed.moment - latest.moment)) as decimal(38, 18))
        end as valued,
        max(timed.moment) as moment
    from timed
    inner join latest on timed.item_no = latest.item_no
    group by timed.item_no, timed.user_no
)

select
    latest.item_no,
    exact_sum(once) * power(2, latest.moment - latest.present) as people,
    exact_sum(every_time) * power(2, latest.moment - latest.present) as events,
    exact_sum(valued) * power(2, latest.moment - latest.present) as score,
    count(case when (latest.present - each_person.moment) * $half_life <= 7 then 1 end)
        as this_week,
    latest.present - latest.moment <= greatest(1, 7 / $half_life) as is_recent
from each_person
inner join latest on each_person.item_no = latest.item_no
group by latest.item_no, latest.moment, latest.present;
