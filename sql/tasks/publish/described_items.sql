-- Each item with its title, and the address of its first picture. PostgreSQL cannot store chr(0).
-- Input:  labels, cells
-- Output: items, as in live/published.sql
with pictures as (
    select item_id, value as picture
    from cells
    where
        regexp_matches(name, '(?i)picture|image|img|photo|thumb')
        and regexp_matches(value, '^(https?://|data:image/)')
    qualify row_number() over (partition by item_id order by name, place) = 1
)

select
    labels.number as item_no,
    labels.id as item_id,
    replace(labels.title, chr(0), '') as title,
    pictures.picture
from labels
left join pictures on labels.id = pictures.item_id
order by item_no;
