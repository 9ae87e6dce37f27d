-- Puts all items in one line for a baseline: the best first or, for `random`, shuffled by the seed.
-- Input:  appeal (popularity or heat), allowed (those that the rules let through, boosted), items;
--         $shuffled, $seed
-- Output: lineup (item_no, score, is_allowed, place, allowed_before), both counted from 0
-- Ties:   go to the smaller id.
with placed as (
    select
        appeal.item_no,
        appeal.score,
        allowed.item_no is not null as is_allowed,
        row_number() over (
            order by
                case when $shuffled then md5(concat(cast($seed as varchar), ':', items.id)) end asc,
                significant(allowed.score) desc nulls last,
                appeal.item_no asc
        ) - 1 as place
    from appeal
    inner join items on appeal.item_no = items.number
    left join allowed on appeal.item_no = allowed.item_no
)

select
    *,
    sum(cast(is_allowed as integer)) over (order by place)
    - cast(is_allowed as integer) as allowed_before
from placed;
