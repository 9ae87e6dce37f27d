-- The values of one column of the catalogue. A cell may list several, as in Action|Comedy.
-- Input:  catalogue; the column $cell, its $name, and $cap for --max-per
-- Output: cell_values (item_id, attribute, cap), as in 'genres: Action'
with listed as (
    select
        item_id,
        unnest(string_split(cast($cell as varchar), '|')) as value
    from catalogue
)

select
    item_id,
    concat($name, ': ', trim(value)) as attribute,
    cast($cap as integer) as cap
from listed
where trim(value) <> '';
