-- A shelf for each value that more than 20 allowed items have. Rarer ones are found by the index.
-- Input:  attributes, line
-- Output: shelves, as in live/published.sql
select
    attributes.name,
    attributes.value,
    row_number() over (order by attributes.name, attributes.value) as shelf_no,
    count(distinct line.rank // 62) as size
from attributes
inner join line on attributes.item_no = line.item_no
group by attributes.name, attributes.value
having count(*) > 20;
