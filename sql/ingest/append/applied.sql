-- Carries out an append. Rows are found by their place, so no stored id is read again.
-- Ratings change in place, so that columns of the user's own keep their values.
-- Input:  added_ratings, updated_ratings, removed_ratings, removed_details
-- Output: ratings, cfsql_details
delete from store.cfsql_details
where rowid in (from removed_details);

delete from store.ratings
where rowid in (from removed_ratings);

update store.ratings as stored
set rating = updated_ratings.rating, rated_at = updated_ratings.rated_at
from updated_ratings
where stored.rowid = updated_ratings.row_no;

insert into store.ratings by name
select * from added_ratings;
