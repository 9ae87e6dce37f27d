-- The details of pairs that were deleted from ratings. They must not return with the pair.
-- Input:  cfsql_details, ratings
-- Output: cfsql_orphans (position)
create or replace temp view cfsql_orphans as
select details.rowid as position
from store.cfsql_details as details
where
    details.user_id is not null and not exists (
        select 1 from store.ratings as stored
        where stored.user_id = details.user_id and stored.item_id = details.item_id
    );
