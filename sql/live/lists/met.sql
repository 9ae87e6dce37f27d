-- The best-sellers of one stretch that meet a filter's first three columns.
-- Input:  shelved, attributes, best_sellers; the current row of `stretches` in filtered.sql,
--         $placement_no, and the columns of filter.sql
-- Output: met (block, bits), as in `shelved`, in order
-- noqa: disable=RF01
with rare as materialized (
    select best_sellers.rank / 62 as block, cast(1 as bigint) << (best_sellers.rank % 62) as bits
    from json_each($rare) as wanted
    cross join attributes
    cross join best_sellers
    where
        attributes.name = $narrowest and wanted.value = attributes.value
        and best_sellers.placement_no = $placement_no and attributes.item_no = best_sellers.item_no
),

own as (
    select block, bits from rare
    where block between stretches.first_block and stretches.last_block
    union all
    select block, bits from shelved
    where
        placement_no = $placement_no
        and shelf_no in (select cast(value as integer) from json_each($shelves))
        and block between stretches.first_block and stretches.last_block
)

select own.block, bit_or(own.bits & coalesce(second.bits, -1) & coalesce(third.bits, -1)) as bits
from own
left join shelved as second
    on
        second.placement_no = $placement_no and own.block = second.block
        and second.shelf_no in (select cast(value as integer) from json_each($second_shelves))
left join shelved as third
    on
        third.placement_no = $placement_no and own.block = third.block
        and third.shelf_no in (select cast(value as integer) from json_each($third_shelves))
where
    (not $has_second or own.bits & second.bits <> 0)
    and (not $has_third or own.bits & coalesce(second.bits, -1) & third.bits <> 0)
group by own.block
order by own.block;
