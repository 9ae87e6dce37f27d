-- Gives the $most items with the most users a place each in the table of co-occurrences. All rarer
-- items share one more place, whose counts are 0: they are taken to be unrelated to one another.
-- Input:  links (from items to vias), vias; $most
-- Output: places (item_no, place, is_common, own_overlap), the last being its overlap with itself
-- Ties:   go to the smaller id.
with sizes as (
    select
        links.source as item_no,
        count(*) as vias,
        exact_sum(links.weight * links.weight * vias.weight) as own_overlap
    from links
    inner join vias on links.via = vias.via
    group by links.source
),

ranked as (
    select *, row_number() over (order by vias desc, item_no asc) as rank from sizes
)

select
    item_no,
    cast(if(rank <= $most, rank + 1, 1) as integer) as place,
    rank <= $most as is_common,
    own_overlap
from ranked;
