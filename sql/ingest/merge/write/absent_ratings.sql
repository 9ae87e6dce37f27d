-- Removes the stored pairs that the new ratings do not have.
-- Input:  ratings, judged
-- Output: ratings
delete from store.ratings as stored
where not exists (
    select 1 from judged
    where judged.user_id = stored.user_id and judged.item_id = stored.item_id
);
