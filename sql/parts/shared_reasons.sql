-- For the reasons of `content`: the attributes that a listed item shares with the item behind it.
-- Input:  pairs (item_no, because_no), attributes
-- Output: details (item_no, because_no, detail)
with offered as (
    select pairs.item_no, pairs.because_no, attributes.attribute
    from attributes
    inner join pairs on attributes.item_no = pairs.item_no
)

select
    offered.item_no,
    offered.because_no,
    array_to_string(list_sort(list(offered.attribute)), ', ') as detail
from attributes as owned
inner join offered on owned.item_no = offered.because_no and owned.attribute = offered.attribute
group by offered.item_no, offered.because_no;
