-- The row that counts for each item of a catalogue, or for each user of a file of people.
-- Input:  ; the table $rows, with the columns of parsed.sql and position
-- Output: cf.described_rows (id, record), in the order of the input
-- Ties:   the last of the rows that have the item's most frequent title.
create or replace table cf.described_rows as
with counted as (
    select
        coalesce(item_id, user_id) as id,
        title,
        count(title) as uses,
        max(position) as position
    from query_table($rows)
    where fault is null
    group by id, title
    qualify row_number() over (partition by id order by uses desc, max(position) desc) = 1
)

select
    coalesce(item_id, user_id) as id,
    record
from query_table($rows)
where position in (select counted.position from counted)
order by position;
