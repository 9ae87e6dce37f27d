-- The items for which something voted in the publication, and has since been taken back in full.
-- Input:  the parameters of settled.sql
-- Output: item_no, and is_emptied if no purchase or choice of it is left
with acts as (
    select
        item_no,
        max(stood) > 0 and max(standing) = 0 as is_undone,
        max(case when is_hit then standing else 0 end) as hits
    from settled()
    group by item_no, act
)

select item_no, max(hits) = 0 as is_emptied
from acts
group by item_no
having count(case when is_undone then 1 end) > 0;
