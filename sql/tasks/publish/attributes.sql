-- One column of the catalogue, as the texts that a filter compares. The number 3.0 becomes 3.
-- Input:  cells (item_no, attribute); the column's $name, and whether it $is_text
-- Output: attributes, as in live/published.sql
with texts as (
    select item_no, replace(substr(attribute, length($name) + 3), chr(0), '') as text
    from cells
)

select
    item_no,
    cast($name as varchar) as name,
    row_number() over (partition by item_no order by text) as place,
    if($is_text, text, regexp_replace(text, '^(-?\d+)\.0+$', '\1')) as value
from texts;
