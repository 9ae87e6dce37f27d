-- The users whom --min-rating left without a rating.
-- Input:  judged, ratings
-- Output: one row
select count(distinct judged.user_id) as users
from judged
anti join store.ratings as stored on judged.user_id = stored.user_id;
