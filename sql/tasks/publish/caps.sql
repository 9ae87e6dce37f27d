-- The capped values of each item, as lists/ruled.sql tallies them.
-- Input:  attributes (item_no, attribute, cap)
-- Output: caps, as in live/published.sql
with numbered as (
    select item_no, dense_rank() over (order by attribute) as cap_no, attribute, cap
    from attributes
),

marked as (
    select item_no, array_to_string(list_sort(list(concat('<', cap_no, '>'))), '') as marks
    from numbered
    group by item_no
)

select
    numbered.item_no,
    numbered.cap_no,
    replace(numbered.attribute, chr(0), '') as attribute,
    numbered.cap,
    marked.marks
from numbered
inner join marked on numbered.item_no = marked.item_no;
