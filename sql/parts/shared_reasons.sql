-- Adds to the reasons of `content` the attributes that the two items share.
-- Input:  reasons, attributes
-- Output: reasons
with offered as (
    select reasons.*, attributes.attribute
    from attributes
    inner join reasons on attributes.item_no = reasons.item_no
)

select
    offered.user_no,
    offered.rank,
    offered.item_no,
    offered.score,
    offered.kind,
    offered.cause,
    offered.wording,
    offered.because_no,
    offered.contribution,
    array_to_string(list_sort(list(offered.attribute)), ', ') as detail
from attributes as owned
inner join offered on owned.item_no = offered.because_no and owned.attribute = offered.attribute
group by all;
