-- How each placement does. A click is a look or a choice that names a placement. A sale is credited
-- to its own placement, or else to that of the user's last click on the item within seven days.
-- Input:  placed_events (the events, with their placement), impressions, standing_events; $since,
--         $until, $clicks_since (a week before $since)
-- Output: results (placement, day, shown, clicked, sold, and the same three and the click rate for
--         the whole period). A day is a Julian day's number, in UTC.
-- Ties:   a click comes before a sale of the same time.
with recorded as (
    select user_id, item_id, time, event, quantity, basket_id, placement
    from placed_events
    where time >= $clicks_since and time < $until
),

watched as (  -- noqa: ST03
    select user_id, min(time) as since from recorded
    where placement is not null
    group by user_id
),

deeds as (
    select * from standing_events
),

steps as (
    select
        deeds.*,
        count(case when meaning <> 'sale' then 1 end) over (
            partition by user_id, item_id order by time, meaning = 'sale', placement
        ) as click_no
    from deeds
    where
        (meaning = 'sale' and standing > 0)
        or (meaning in ('look', 'choice') and placement is not null)
),

followed as (
    select
        steps.*,
        max(case when meaning <> 'sale' then placement end) over click as clicked_in,
        max(case when meaning <> 'sale' then time end) over click as clicked_at
    from steps
    window click as (partition by user_id, item_id, click_no)
),

entries as (
    select placement, round(julianday(time)) as day, count(*) as shown, 0 as clicked, 0 as sold
    from impressions
    where placement is not null and time >= $since and time < $until
    group by placement, round(julianday(time))
    union all
    select
        placement,
        round(julianday(time)) as day,
        case when meaning = 'impression' then 1 else 0 end as shown,
        case when meaning = 'impression' then 0 else 1 end as clicked,
        0 as sold
    from deeds
    where meaning in ('impression', 'look', 'choice') and placement is not null and time >= $since
    union all
    select
        coalesce(placement, clicked_in) as placement,
        round(julianday(time)) as day,
        0 as shown,
        0 as clicked,
        1 as sold
    from followed
    where
        meaning = 'sale' and time >= $since
        and (placement is not null or julianday(time) - julianday(clicked_at) <= 7)
)

select
    placement,
    cast(day as integer) as day,
    cast(sum(shown) as bigint) as shown,
    cast(sum(clicked) as bigint) as clicked,
    cast(sum(sold) as bigint) as sold,
    cast(sum(sum(shown)) over period as bigint) as all_shown,
    cast(sum(sum(clicked)) over period as bigint) as all_clicked,
    cast(sum(sum(sold)) over period as bigint) as all_sold,
    cast(100 * sum(sum(clicked)) over period as double precision)
    / nullif(sum(sum(shown)) over period, 0) as click_rate
from entries
group by placement, day
window period as (partition by placement)
order by placement, day;
