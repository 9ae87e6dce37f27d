-- The next best-sellers that meet the filter's narrowest column.
-- Input:  stretch (one row: how many are wanted, and after which rank), shelved, attributes,
--         best_sellers; $placement_no, and from wanted.sql that column's name $narrowest, the list
--         $shelves of its common values, and the list $rare of the others
-- Output: filtered (rank), in which a rank may repeat
with common as (
    select rank from shelved
    where
        placement_no = $placement_no
        and shelf_no in (select cast(value as integer) from json_each($shelves))
        and rank > (select after_rank from stretch)
    order by rank
    limit (select size from stretch)
),

rare as (
    select best_sellers.rank
    from json_each($rare) as wanted
    cross join attributes
    cross join best_sellers
    where
        attributes.name = $narrowest and wanted.value = attributes.value
        and best_sellers.placement_no = $placement_no and attributes.item_no = best_sellers.item_no
        and best_sellers.rank > (select after_rank from stretch)
)

select rank from common
union all
select rank from rare
order by rank
limit (select size from stretch);
