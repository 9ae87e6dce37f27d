-- The ranks on each shelf, as bits.
-- Input:  shelves, attributes, line
-- Output: shelved, as in live/published.sql
select
    shelves.shelf_no,
    line.rank // 62 as block,
    bit_or(cast(1 as bigint) << (line.rank % 62)) as bits
from attributes
inner join shelves on attributes.name = shelves.name and attributes.value = shelves.value
inner join line on attributes.item_no = line.item_no
group by shelves.shelf_no, line.rank // 62;
