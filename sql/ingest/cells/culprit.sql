-- The text of one row, to show in an error.
-- Input:  cells; $rows_before
-- Output: that row
select * exclude (record) from cells
limit 1 offset $rows_before; -- noqa: AM09
