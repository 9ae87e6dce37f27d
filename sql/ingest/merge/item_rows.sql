-- The row that counts for each item of a catalogue.
-- Input:  the table $rows, with the columns of read/parsed.sql and position
-- Output: cf.item_rows (item_id, record), in the order of the input
-- Ties:   the last of the rows that have the item's most frequent title.
create or replace table cf.item_rows as
with counted as (
    select
        item_id,
        title,
        count(title) as uses,
        max(position) as position
    from query_table($rows)
    where fault is null
    group by item_id, title
    qualify row_number() over (partition by item_id order by uses desc, max(position) desc) = 1
)

select
    item_id,
    record
from query_table($rows)
where position in (select counted.position from counted)
order by position;
