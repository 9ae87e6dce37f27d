-- The earliest time from which at most $fraction of the events follow or, for $by_visit, of the
-- users' first events. An event without a time is earlier than any other.
-- Input:  events; $fraction, $by_visit
-- Output: one row (cutoff), null if even the latest time has more
with moments as (
    select rated_at as moment from events
    where user_id is not null and not $by_visit
    union all
    select case when count(rated_at) = count(*) then min(rated_at) end as moment from events
    where user_id is not null and $by_visit
    group by user_id
),

running as (
    select
        moment,
        sum(count(*)) over (order by moment desc nulls last) as this_late,
        sum(count(*)) over () as total
    from moments
    group by moment
)

select min(moment) as cutoff from running
where this_late <= $fraction * total;
