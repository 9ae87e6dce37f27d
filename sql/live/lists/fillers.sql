-- The best-sellers in their order. Under a filter, only those that may meet it are read.
-- Input:  best_sellers; $is_bought_only, $is_filtered, $n, and the parameters of filtered.sql
-- Output: fillers (item_no, rank, reason_no)
-- SQLite may ignore an order that has no limit.
-- noqa: disable=ST03
with line as not materialized (
    select item_no, rank, reason_no from best_sellers
    where placement_no = $placement_no and not $is_bought_only
),

first_stretch as (
    select 0 as after_rank, 4 * $n as size
),

first_ranks as materialized (
    select rank from filtered(first_stretch)
),

second_stretch as materialized (
    select max(rank) as after_rank, case when count(*) < 4 * $n then 0 else 10000000 end as size
    from first_ranks
)

select * from (
    select * from line
    where not $is_filtered
    order by rank
    limit 10000000
) as unfiltered
union all
select * from (
    select * from line
    where $is_filtered and rank in (select rank from first_ranks)
    order by rank
    limit 10000000
) as likely
union all
select * from (
    select * from line
    where $is_filtered and rank in (select rank from filtered(second_stretch))
    order by rank
    limit 10000000
) as unlikely;
