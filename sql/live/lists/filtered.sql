-- The next best-sellers that may meet a filter: they meet its narrowest column, and are on enough
-- shelves of the others.
-- Input:  stretch (one row: how many are wanted, and after which rank), shelved, attributes,
--         best_sellers; $placement_no, and from wanted.sql that column's name $narrowest, the list
--         $shelves of its common values, the list $rare of the others, and the list $sieves
--         of the shelves of $sieve_count further columns
-- Output: filtered (rank), in which a rank may repeat
with common as (
    select rank from shelved as own
    where
        placement_no = $placement_no
        and shelf_no in (select cast(value as integer) from json_each($shelves))
        and rank > (select after_rank from stretch)
        and ($sieve_count = 0 or $sieve_count <= (
            select count(*) from shelved
            where
                placement_no = $placement_no and rank = own.rank
                and shelf_no in (select cast(value as integer) from json_each($sieves))
        ))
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
