-- The text of one row, to show in an error.
-- Input:  cells; $rows_before
-- Output: that row
select * from cells -- noqa: AM09
limit 1 offset $rows_before;
