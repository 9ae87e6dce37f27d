-- For the reasons of `content`: the three rarest attributes that a listed item shares with the item
-- behind it. A number or a word such as "of" is named only if they share nothing else.
-- Input:  pairs (item_no, because_no), attributes
-- Output: details (item_no, because_no, detail)
with rarities as (
    select
        attribute,
        count(*) as items,
        regexp_matches(attribute, '^([0-9]+|[a-z]{1,2})$') as is_weak
    from attributes
    group by attribute
),

offered as (
    select pairs.item_no, pairs.because_no, attributes.attribute
    from attributes
    inner join pairs on attributes.item_no = pairs.item_no
),

shared as (
    select
        offered.*,
        rarities.is_weak,
        row_number() over (
            partition by offered.item_no, offered.because_no
            order by rarities.is_weak, rarities.items, offered.attribute
        ) as place
    from attributes as owned
    inner join offered on owned.item_no = offered.because_no and owned.attribute = offered.attribute
    inner join rarities on offered.attribute = rarities.attribute
)

select item_no, because_no, array_to_string(list_sort(list(attribute)), ', ') as detail
from shared
where place <= if(is_weak, 1, 3)
group by item_no, because_no;
