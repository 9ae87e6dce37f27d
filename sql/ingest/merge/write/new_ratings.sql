-- Stores the pairs that are not there yet and that pass --min-rating.
-- Input:  ratings, judged; $any_stored
-- Output: ratings
insert into store.ratings by name
select
    user_id,
    item_id,
    rating,
    rated_at
from judged
where
    is_latest and passes
    and (not $any_stored or not exists (
        select 1 from store.ratings as stored
        where stored.user_id = judged.user_id and stored.item_id = judged.item_id
    ));
