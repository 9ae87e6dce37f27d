-- One title for each item that a file names.
-- Input:  the table $rows, with the columns of parsed.sql and position
-- Output: cf.new_titles (item_id, title, is_usual: whether most of the item's rows have it)
-- Ties:   the most frequent title, then the first by bytes.
create or replace table cf.new_titles as
select
    item_id,
    title,
    2 * count(*) > sum(count(*)) over (partition by item_id) as is_usual
from query_table($rows)
where
    (fault is null or fault not in ('shape', 'header'))
    and item_id is not null and title is not null
group by item_id, title
qualify row_number() over (partition by item_id order by count(*) desc, title asc) = 1
order by item_id;
