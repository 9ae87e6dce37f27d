-- For --core, one round: the users and items that have enough pairs. Leaving the others out can
-- take more below the bar, so rounds follow until nothing changes.
-- Input:  pairs (of the last round's members); $core
-- Output: members (user_id, item_id), where each row names a user or an item
with once as materialized (
    select distinct
        user_id,
        item_id
    from pairs
)

select
    user_id,
    cast(null as varchar) as item_id
from once
group by user_id
having count(*) >= $core
union all
select
    cast(null as varchar) as user_id,
    item_id
from once
group by item_id
having count(*) >= $core;
