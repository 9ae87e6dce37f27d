-- The first rows, by whose values the columns get their roles.
-- Input:  text_rows; $most
-- Output: a row for each, with its cells as text; null where a cell has no value
with first_rows as (
    select list_value(unpack(as_text(columns('^c\d+$')))) as cells
    from text_rows
    where not problem
    limit $most -- noqa: AM09
),

tidied as (
    select list_transform(cells, lambda cell: tidy(cell)) as cells from first_rows
)

select list_transform(cells, lambda cell: as_id(cell)) as cells from tidied;
