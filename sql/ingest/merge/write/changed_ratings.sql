-- Gives stored pairs their latest row, in place, so that columns of the user's own keep their
-- values. A pair whose latest row falls short of --min-rating goes.
-- Input:  ratings, judged
-- Output: ratings
merge into store.ratings as stored
using (
    select * from judged
    where is_latest
) as latest
    on stored.user_id = latest.user_id and stored.item_id = latest.item_id
when matched and not latest.passes then delete
when matched and (stored.rating, stored.rated_at) is distinct from (latest.rating, latest.rated_at)
then update set rating = latest.rating, rated_at = latest.rated_at;
