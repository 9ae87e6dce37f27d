-- The best-sellers in their order. Under a filter, only those that may meet it are read.
-- Input:  best_sellers; $placement_no, $is_bought_only, and the parameters of filtered.sql
-- Output: fillers (item_no)
-- noqa: disable=ST03,LT14
with line as not materialized (
    select item_no, rank from best_sellers
    where placement_no = $placement_no and not $is_bought_only
),

unfiltered as (
    select item_no from line
    order by rank
    limit 10000000
),

sifted as (
    select (select item_no from line where rank = found.rank) as item_no
    from filtered() as found
    limit 10000000  -- noqa: AM09
)

select * from unfiltered
where not $is_filtered
union all
select * from sifted
where $is_filtered;
