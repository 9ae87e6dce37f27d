-- The items for which something voted in the publication, and has since been taken back in full.
-- Input:  $is_bought_only, and the parameters of settled.sql
-- Output: one row, with the list of these items. One is also `emptied` if no purchase or choice of
--         it is left.
with acts as (
    select
        item_no,
        max(stood) > 0 and max(standing) = 0 as is_undone,
        max(case when is_hit then standing else 0 end) as hits
    from settled()
    group by item_no, act
),

undone as (
    select item_no, max(hits) as hits from acts
    group by item_no
    having count(*) filter (where is_undone) > 0
)

select
    json_group_array(item_no) as undone,
    json_group_array(item_no) filter (where hits = 0) as emptied,
    count(*) > 0 as has_undone,
    count(*) > 0 and not $is_bought_only as is_rebuilt,
    true as is_settled
from undone;
