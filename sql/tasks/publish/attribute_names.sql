-- The catalogue's columns, and which of them have one number in each cell.
-- Input:  attributes; $names
-- Output: attribute_names, as in live/published.sql
with names as (
    select unnest(cast($names as varchar[])) as name
)

select
    names.name,
    coalesce(bool_and(place = 1 and regexp_matches(value, '^-?\d+(\.\d+)?(e[+-]?\d+)?$')), false)
        as is_number
from names
left join attributes on names.name = attributes.name
group by names.name;
