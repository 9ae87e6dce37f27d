-- For `content`, the vias are attributes. Each weighs ln(items / items that have it), so one that
-- every item has tells nothing.
-- An attribute of more than 5,000 items would make too many pairs. It is split into groups, of 200
-- items at the least, with alike items together; it then counts only within a group.
-- Input:  attributes; $catalogued (how many items the catalogue has)
-- Output: links (source, via, weight)
with profiles as (
    select item_no, array_to_string(list_sort(list(attribute)), '|') as profile
    from attributes
    group by item_no
),

placed as (
    select
        attributes.item_no,
        attributes.attribute,
        count(*) over (partition by attributes.attribute) as holders,
        row_number() over (
            partition by attributes.attribute order by profiles.profile, attributes.item_no
        ) - 1 as place
    from attributes
    inner join profiles on attributes.item_no = profiles.item_no
),

grouped as (
    select
        *,
        floor(place * ceil(holders / greatest(200, 25e6 / holders)) / holders) as group_no
    from placed
    where holders < $catalogued
)

select
    item_no as source,
    cast(dense_rank() over (order by attribute, group_no) as integer) as via,
    ln($catalogued / holders) as weight
from grouped;
