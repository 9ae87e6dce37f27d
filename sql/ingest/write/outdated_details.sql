-- For --append: removes the details of the incoming pairs, which new_details.sql writes afresh.
-- Input:  cfsql_details, incoming
-- Output: cfsql_details
delete from store.cfsql_details as details
where exists (
    select 1 from incoming
    where
        incoming.user_id is not distinct from details.user_id
        and incoming.item_id = details.item_id
);
