-- The meanings that --kinds has given.
-- Input:  $kinds and $meanings, two lists of equal length
-- Output: corrections (kind, meaning)
with places as (
    select unnest(generate_series(0, array_length(cast($kinds as varchar[])))) as place
)

select
    list_extract(cast($kinds as varchar[]), place) as kind,
    list_extract(cast($meanings as varchar[]), place) as meaning
from places
where place > 0;
