-- One column of the catalogue, as the texts that a filter compares. The number 3.0 becomes 3.
-- PostgreSQL cannot store chr(0).
-- Input:  cell_values; the column's $name, and whether it $is_text
-- Output: cells (item_id, name, place, value)
with texts as (
    select item_id, replace(substr(attribute, length($name) + 3), chr(0), '') as text
    from cell_values
),

spelled as (
    select distinct
        item_id,
        if(
            not $is_text and regexp_matches(text, '^-?\d+\.\d+$'),
            rtrim(rtrim(text, '0'), '.'),
            text
        ) as value
    from texts
)

select
    item_id,
    cast($name as varchar) as name,
    row_number() over (partition by item_id order by value) as place,
    value
from spelled;
