-- Each item with its title, and the address of its first picture. PostgreSQL cannot store chr(0).
-- Input:  labels, attributes
-- Output: items, as in live/published.sql
with pictures as (
    select item_no, min_by(value, (name, place)) as picture
    from attributes
    where
        regexp_matches(name, '(?i)picture|image|img|photo|thumb')
        and regexp_matches(value, '^(https?://|data:image/)')
    group by item_no
)

select
    labels.number as item_no,
    labels.id as item_id,
    replace(labels.title, chr(0), '') as title,
    pictures.picture
from labels
left join pictures on labels.number = pictures.item_no
order by labels.number;
