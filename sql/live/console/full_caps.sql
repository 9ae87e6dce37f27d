-- The caps of an item that a list has used up, with the items that fill each.
-- Input:  items, caps; $placement_no, $item_no, and $listed (the ids in the list)
-- Output: full_caps (attribute, cap, title), in the order of the list
with holders as (
    select
        own.attribute,
        own.cap,
        listed.key as place,
        coalesce(items.title, items.item_id) as title,
        count(*) over (partition by own.cap_no) as holders
    from json_each($listed) as listed
    cross join items
    cross join caps as own
    cross join caps as theirs
    where
        listed.value = items.item_id
        and own.placement_no = $placement_no
        and own.item_no = $item_no
        and own.placement_no = theirs.placement_no and own.cap_no = theirs.cap_no
        and items.item_no = theirs.item_no
)

select attribute, cap, title from holders
where holders >= cap
order by attribute, place;
