-- What each item's regression costs, to cut batches by. Its matrix has K * K entries, and four of
-- those take about the memory of a row.
-- Input:  predictors
-- Output: costs (number, cost)
select item_no as number, cast(ceil(size * size / 4) as bigint) as cost from predictors;
