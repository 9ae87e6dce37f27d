-- Puts all items in one line for a baseline: most popular first, or shuffled by the seed.
-- Input:  cf.nodes, cf.sets, cf.allowed; $baseline (popular, random), $seed, $restricted
-- Output: cf.lineup (item_no, degree, is_allowed, place, allowed_before), both counted from 0
-- Ties:   equally popular items go to the smaller id.
create or replace table cf.lineup as
with placed as (
    select
        sets.node as item_no,
        sets.degree,
        not $restricted
        or sets.node in (select allowed.item_no from cf.allowed as allowed) as is_allowed,
        row_number() over (
            order by
                case when $baseline = 'popular' then sets.degree end desc,
                case
                    when
                        $baseline = 'random'
                        then md5(concat(cast($seed as varchar), ':', nodes.id))
                end,
                sets.node
        ) - 1 as place
    from cf.sets as sets
    inner join cf.nodes as nodes on sets.node = nodes.node
    where sets.side = 'item'
)

select
    *,
    sum(cast(is_allowed as integer)) over (order by place)
    - cast(is_allowed as integer) as allowed_before
from placed;
