-- Carries out an append. Rows are found by their place, so no stored id is read again.
-- Ratings change in place, so that columns of the user's own keep their values.
-- Input:  added_ratings, updated_ratings, removed_ratings, removed_details, added_recorded,
--         removed_recorded, new_merges
-- Output: ratings, cfsql_details, cfsql_recorded, cfsql_merges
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

delete from store.cfsql_recorded
where rowid in (from removed_recorded);

insert into store.cfsql_recorded by name
select * from added_recorded;

insert into store.cfsql_merges by name
select * from new_merges;
