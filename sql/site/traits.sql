-- What a shop's data supports, which decides its placements and their options.
-- Input:  ledger (from ledger.sql), clock (present)
-- Output: one row. `is_funnel` says that there are sales, and more looks than those. `busy_days`
--         is how far back the latest fifth of the events reaches
with voting as (
    select * from ledger
    where standing > 0
),

totals as (
    select
        count(*) filter (where meaning = 'sale') as sales,
        count(*) filter (where meaning = 'look') as looks,
        quantile_disc(rated_at, 0.8) as busy_since
    from voting
),

pairs as (
    select count(distinct coalesce(basket_id, cast(rated_at as varchar))) as occasions from voting
    where is_hit and user_id is not null
    group by user_id, item_id
),

repeats as (
    select count(*) as pairs, count(*) filter (where occasions > 1) as repeated from pairs
),

baskets as (
    select basket_id from voting
    where basket_id is not null
    group by basket_id
    having min(item_id) <> max(item_id)
)

select
    present,
    busy_since is not null as has_times,
    sales > 0 as has_sales,
    sales between 1 and looks as is_funnel,
    100 * repeated > pairs as has_repeats,
    (select count(*) from baskets) > 0 as has_baskets,
    pairs,
    coalesce(date_diff('day', busy_since, present), 0) as busy_days
from clock
cross join totals
cross join repeats;
