-- The catalogue's columns, and which of them have one number, or one truth value, in each cell.
-- Input:  cells; $names
-- Output: attribute_names, as in live/published.sql
with names as (
    select unnest(cast($names as varchar[])) as name
)

select
    names.name,
    coalesce(bool_and(place = 1 and regexp_matches(value, '^-?\d+(\.\d+)?(e[+-]?\d+)?$')), false)
        as is_number,
    coalesce(bool_and(value in ('true', 'false')), false) as is_boolean
from names
left join cells on names.name = cells.name
group by names.name;
