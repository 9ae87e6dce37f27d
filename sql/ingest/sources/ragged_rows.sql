-- The rows of delimited text, each as long as it is.
-- Input:  source_rows, from delimited.sql
-- Output: one row for each
with padded as (
    select list_value(unpack(columns('^(c\d+|last|extra_\d)$'))) as cells from source_rows
)

select list_filter(cells, lambda cell: cell is not null) as cells from padded;
