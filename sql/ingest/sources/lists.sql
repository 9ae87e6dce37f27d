-- A row for each item of a line. A user alone gives a row without an item.
-- Input:  cf.split_lines; $has_header; $before (how many cells are no items); $prefix (of the ids
--         of baskets, or null if the first cell is the user); $is_packed (whether commas part the
--         items within a cell)
-- Output: cf.reshaped (user_text, item_text, rating_text, line, is_broken)
create or replace table cf.reshaped as
with listed as (
    select
        line,
        is_broken,
        list_filter(cells, lambda cell: cell <> '') as words,
        coalesce($prefix || '-' || (number - cast($has_header as integer)), words[1]) as user_text,
        words[$before + 1:] as items
    from cf.split_lines
    where number > cast($has_header as integer)
)

select
    user_text,
    unnest(case
        when is_broken or len(items) = 0 then [null]
        when $is_packed then string_split(array_to_string(items, ','), ',')
        else items
    end) as item_text,
    cast(null as varchar) as rating_text,
    line,
    is_broken
from listed;
