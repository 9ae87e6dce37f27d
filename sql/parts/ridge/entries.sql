-- For `info`: the most entries that the regressions' matrices can have. An item has no more
-- predictors than K, than there are other items, or than it has meetings.
-- Input:  costs (of counting each item's neighbours); $k, $items
-- Output: one row
with sizes as (
    select cast(least(cost, $k, $items - 1) as bigint) as size from costs
)

select coalesce(sum(size * size), 0) as entries from sizes;
