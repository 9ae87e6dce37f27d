-- Ids that were typed or passed in.
-- Input:  $ids, a list
-- Output: ids (id)
select unnest(cast($ids as varchar[])) as id;
